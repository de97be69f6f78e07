"use strict";
// The list of errors and its filter. The corpus reaches the page only as text nodes.

const FIRST_PAGE = 10;
const NEXT_PAGE = 50;
const CONTEXT_TOKENS = 20;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// The sentence, cut wherever a mention starts or ends, since the two may overlap in part.
function highlighted(tokens, gold, predicted) {
  const edges = [gold, predicted].filter(Boolean).flatMap(([start, end]) => [start, end]);
  const first = Math.max(Math.min(...edges) - CONTEXT_TOKENS, 0);
  const last = Math.min(Math.max(...edges) + CONTEXT_TOKENS, tokens.length);
  const cuts = [...new Set([first, ...edges, last])].sort((a, b) => a - b);
  const roles = (start, end) =>
    Object.entries({ gold, predicted })
      .filter(([, mention]) => mention && mention[0] <= start && end <= mention[1])
      .map(([role]) => role)
      .join(" ");
  const pieces = cuts.slice(1).flatMap((end, n) => {
    const words = tokens.slice(cuts[n], end).join(" ");
    return [element("span", roles(cuts[n], end), words), element("span", roles(end - 1, end + 1), " ")];
  });
  const line = element("p", "", first ? "… " : "", ...pieces, last < tokens.length ? "…" : "");
  line.dir = "auto";
  return line;
}

function errorItem([kind, , gold, predicted], [documentId, tokens]) {
  const typeOf = (mention) => (mention ? mention[2] || "untyped" : "nothing");
  const change = element("span", "change", `${typeOf(gold)} → ${typeOf(predicted)}`);
  const about = element("div", "about", element("b", "", kind), " ", change);
  const item = element("li", "", about, highlighted(tokens, gold, predicted));
  item.title = `Document ${documentId}`;
  return item;
}

function start(browser) {
  const find = (selector) => browser.querySelector(selector);
  const { systems, sentences, kinds } = JSON.parse(find("script").textContent);
  const [system, kind, type, words] = browser.querySelectorAll("select, input");
  const typesOf = ([, , gold, predicted]) => [gold?.[2], predicted?.[2]].filter(Boolean);
  const types = new Set(systems.flatMap(({ errors }) => errors.flatMap(typesOf)));
  const texts = sentences.map(([, tokens]) => tokens.join(" ").toLowerCase());
  system.append(...systems.map(({ name }) => new Option(name)));
  kind.append(...kinds.map((name) => new Option(name, name)));
  type.append(...[...types].sort().map((name) => new Option(name, name)));

  let shown = FIRST_PAGE;
  function show() {
    const { errors, total } = systems[system.selectedIndex];
    const sought = words.value.trim().toLowerCase();
    const kept = errors.filter(
      (error) =>
        (!kind.value || error[0] === kind.value) &&
        (!type.value || typesOf(error).includes(type.value)) &&
        texts[error[1]].includes(sought),
    );
    const items = kept.slice(0, shown).map((error) => errorItem(error, sentences[error[1]]));
    const [matching, held, all] = [kept.length, errors.length, total].map((n) => n.toLocaleString("en"));
    find("ol").replaceChildren(...items);
    find("button").hidden = kept.length <= shown;
    find(".tally").textContent =
      held === all ? `${matching} of ${all} errors` : `${matching} of the first ${held} of ${all} errors`;
  }
  find(".filters").addEventListener("input", () => {
    shown = FIRST_PAGE;
    show();
  });
  find("button").addEventListener("click", () => {
    shown += NEXT_PAGE;
    show();
  });
  show();
}

document.querySelectorAll(".browser").forEach(start);
