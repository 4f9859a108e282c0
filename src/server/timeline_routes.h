#pragma once

#include "assay/view.h"
#include "server/exchange.h"
#include "server/json.h"

// What the page draws its timeline from.
namespace assay::server {

Reply AnswerTracks(const View& view, const Request& request);
Reply AnswerViewport(const View& view, const Request& request);
Reply AnswerOverview(const View& view, const Request& request);
Reply AnswerItem(const View& view, const Request& request);
Reply AnswerLocate(const View& view, const Request& request);
Reply AnswerSearch(const View& view, const Request& request);

void AddPlacement(const Placement& placement, Json& json);

}  // namespace assay::server
