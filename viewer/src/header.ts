import { ask, type Item, LatestOnly } from "./api";
import { complain, h, icon, iconButton } from "./dom";
import { toggleHelp } from "./keys";
import type { State } from "./state";
import { switchTheme } from "./theme";

interface Match extends Partial<Item> {
  count: number;
  rank: number;
}

function searchBox(state: State): HTMLElement {
  const input = h("input", {
    type: "search",
    id: "search",
    placeholder: "Search",
    ariaLabel: "Search",
    spellcheck: false,
  });
  const tally = h("output");
  const counting = new LatestOnly(complain);
  let stepping = Promise.resolve();

  const count = (text: string) => {
    input.value = text;
    counting.run(async () => {
      const match = text ? await ask<Match>("search", { text }) : undefined;
      tally.value = match ? match.count.toLocaleString("en") : "";
      tally.classList.toggle("bad", match?.count === 0);
    });
  };
  const find = async (backwards: boolean) => {
    const { kind, row } = state.selection.value ?? {};
    const match = await ask<Match>("search", {
      text: input.value,
      from: state.window.value.from,
      kind,
      row,
      backwards,
    });
    if (match.kind === undefined || match.row === undefined) return;
    await state.reveal({ kind: match.kind, row: match.row });
    tally.value = `${match.rank.toLocaleString("en")} of ${match.count.toLocaleString("en")}`;
    state.panel.value = "selection";
  };
  // Each step goes on from the one before.
  const step = (backwards: boolean) => (stepping = stepping.then(() => find(backwards)).catch(complain));

  input.oninput = () => (state.search.value = input.value);
  input.onkeydown = (event) => {
    if (event.key === "Enter") step(event.shiftKey);
  };
  state.search.listen(count);
  count(state.search.value);
  return h(
    "div.search",
    {},
    input,
    tally,
    iconButton("up", "Previous match", () => step(true)),
    iconButton("down", "Next match", () => step(false)),
  );
}

export function header(state: State): HTMLElement {
  const { name, format, verdict, findings } = state.trace;
  const about = [format, state.hasTimes && state.clock.rounded(state.bounds.until - state.bounds.from)].filter(Boolean);
  const judgement =
    findings > 0 ? `${findings} ${findings === 1 ? "finding" : "findings"}` : verdict === "pass" ? "no loss found" : "";
  return h(
    "header",
    {},
    h("span.brand", {}, icon("logo"), "Assay"),
    h("h1", { title: name }, name.split("/").filter(Boolean).at(-1)),
    h("span.about", {}, about.join(" · ")),
    h(
      `button.verdict.${verdict}`,
      { title: "Show the findings", onclick: () => (state.panel.value = "verify") },
      h("b", {}, verdict),
      judgement,
    ),
    h("span.spacer"),
    state.hasTimes && searchBox(state),
    iconButton("theme", "Light or dark", switchTheme),
    iconButton("help", "Keys and mouse", toggleHelp),
  );
}
