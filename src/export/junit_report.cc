#include <fmt/core.h>

#include "assay/output.h"
#include "export/buffered_sink.h"
#include "export/exact_text.h"
#include "export/xml_text.h"

namespace assay {

// What is unmeasurable is an error and not skipped, since CI shows a skipped test as green.
void WriteJunit(const Report& report, const Sink& sink) {
  const Table& rows = report.table("rows");
  const std::string totals =
      fmt::format(R"(tests="{}" failures="{}" errors="{}")", rows.size(), ExactText(report.fact("counts.fail")),
                  ExactText(report.fact("counts.unmeasurable")));
  BufferedSink out(sink);
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << fmt::format("<testsuites {0}>\n  <testsuite name=\"{1}\" {0}>\n", totals, Xml(ExactText(report.fact("file"))));
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto cell = [&](std::string_view key) { return Xml(ExactText(rows.At(row, key))); };
    out << fmt::format(R"(    <testcase classname="budgets" name="{}: {}">)", cell("name"), cell("limit"));
    const std::string verdict = cell("verdict");
    out << (verdict == "pass" ? fmt::format("<system-out>{}</system-out>", cell("message"))
                              : fmt::format(R"(<{0} type="{1}" message="{2}">{2}</{0}>)",
                                            verdict == "fail" ? "failure" : "error", verdict, cell("message")))
        << "</testcase>\n";
  }
  out << "    <system-err>";
  for (const Caveat& caveat : report.caveats) out << Xml(caveat.text) << "\n";
  out << "</system-err>\n  </testsuite>\n</testsuites>\n";
  out.Flush();
}

}  // namespace assay
