#include "export/html_page.h"

#include <fmt/core.h>

#include "export/xml_text.h"
#include "generated/page_css.h"

namespace assay {

void WriteHtmlPage(std::string_view title, Verdict verdict, std::span<const PageSection> sections, const Sink& sink) {
  sink(fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0} · Assay</title>
<style>{1}</style>
<header><h1>{0}</h1><span class="verdict {2}">{2}</span><nav>)",
                   Xml(title), kPageCss, VerdictName(verdict)));
  for (size_t index = 0; index < sections.size(); ++index)
    sink(fmt::format(R"(<a href="#part{}">{}</a>)", index, Xml(sections[index].heading)));
  sink("</nav></header>\n");
  for (size_t index = 0; index < sections.size(); ++index) {
    sink(fmt::format("<section id=\"part{}\"><h2>{}</h2>\n", index, Xml(sections[index].heading)));
    sections[index].write(sink);
    sink("</section>\n");
  }
  sink("</html>\n");
}

}  // namespace assay
