import "./styles/page.css";
import "./styles/timeline.css";
import "./styles/panels.css";

import { keepInAddress } from "./address";
import { ask, type Progress, type TraceInfo } from "./api";
import { h, icon, messageOf } from "./dom";
import { header } from "./header";
import { listenToKeys } from "./keys";
import { Dock } from "./panels/dock";
import { State } from "./state";
import { Timeline } from "./timeline/timeline";

function showNotice(heading: string, ...parts: (Node | string)[]): void {
  document.body.replaceChildren(h("div.notice", { role: "status" }, icon("logo"), h("h1", {}, heading), ...parts));
}

async function waitForTrace(): Promise<TraceInfo> {
  const megabytes = (bytes: number) => `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;
  for (;;) {
    const answer = await ask<Progress | TraceInfo>("trace");
    if (answer.is_ready) return answer;
    const { bytes_read: read, file_bytes: size } = answer;
    const bar = h("progress", size ? { max: size, value: read } : {});
    showNotice("Reading the trace", bar, h("p", {}, megabytes(read), size ? ` of ${megabytes(size)}` : ""));
  }
}

function show(trace: TraceInfo): void {
  const state = new State(trace);
  keepInAddress(state);
  const timeline = state.hasTimes ? new Timeline(state) : undefined;
  const dock = new Dock(state);
  document.title = `${trace.name.split("/").at(-1)} · Assay`;
  document.body.replaceChildren(header(state), ...(timeline ? [timeline.element] : []), dock.element);
  listenToKeys(state, dock, timeline);
}

waitForTrace()
  .then(show)
  .catch((error) => showNotice("The trace cannot be shown", h("pre.failure", {}, messageOf(error))));
