#pragma once

#include <string_view>
#include <vector>

#include "server/exchange.h"
#include "server/subject.h"

namespace assay::server {

// Those that have something to show, in the order of their tabs.
std::vector<std::string_view> ListPanels(const Subject& subject);

// The report of the panel that the request names, under the request's filters.
Reply AnswerPanel(Subject& subject, const Request& request);

}  // namespace assay::server
