#include "cli/option_kinds.h"

namespace assay::cli {

CLI::Option* AddLength(CLI::App& app, const std::string& flag, std::optional<int64_t>& target,
                       const std::string& help) {
  const auto parse = [&target, flag](const std::string& text) {
    target = Moment::Parse(text).ns;
    if (target <= 0) throw Error(flag + " must be above 0");
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("TIME");
}

CLI::Option* AddRepeatable(CLI::App& app, const std::string& flag, std::vector<std::string>& target,
                           const std::string& help) {
  // Read as plain strings, since a list option would take "[abc]" for a list.
  const auto append = [&target](const std::string& value) { target.push_back(value); };
  return app.add_option_function<std::string>(flag, append, help)->trigger_on_parse();
}

void AddFilters(CLI::App& app, Filter& filter, const std::string& name_help) {
  const auto add_moment = [&](const std::string& flag, std::optional<Moment>& target, const std::string& help) {
    return app
        .add_option_function<std::string>(
            flag, [&target](const std::string& text) { target = Moment::Parse(text); }, help)
        ->type_name("TIME");
  };
  for (CLI::Option* option : {
           add_moment("--from", filter.from, "An offset from the start (1.5s, 200ms), or a timestamp in ns"),
           add_moment("--until", filter.until, "Likewise; not included"),
           AddRepeatable(app, "--process", filter.processes, "By id, name or label; may be repeated")
               ->type_name("GLOB"),
           AddRepeatable(app, "--thread", filter.threads, "By id or name; may be repeated")->type_name("GLOB"),
           AddRepeatable(app, "--name", filter.names, name_help)->type_name("GLOB"),
           AddChoice(app, "--tracks", filter.tracks, {"auto", "threads", "async", "all"},
                     "Which slices; auto is threads, if they have any"),
           app.add_flag("--samples", filter.samples, "Use samples rather than slices"),
           app.add_option_function<std::string>(
                  "--event", [&filter](const std::string& name) { filter.event = name; }, "Use samples of this kind")
               ->type_name("NAME"),
       }) {
    option->group("Filters");
  }
}

void AddPlainFilters(CLI::App& app, Filter& filter, const std::string& name_help) {
  AddFilters(app, filter, name_help);
  for (const char* const flag : {"--tracks", "--samples", "--event"}) app.remove_option(app.get_option(flag));
}

}  // namespace assay::cli
