// A model card. The service writes it with headings, tables, lists and paragraphs only.

import { html, table } from "./dom.js";

const plain = (text) => text.replaceAll("**", "").replace(/\\(.)/g, "$1").trim();
const cells = (line) => line.match(/(?:\\.|[^|\\])+/g).map(plain);

function block(text) {
  const lines = text.trim().split("\n");
  if (text.startsWith("#")) return html("h3", {}, plain(text.replace(/^#+/, "")));
  if (text.startsWith("|")) return table(cells(lines[0]), lines.slice(2).map(cells));
  if (text.startsWith("- ")) return html("ul", {}, ...lines.map((line) => html("li", {}, plain(line.slice(2)))));
  return html("p", {}, plain(text));
}

export const cardView = (markdown) => markdown.split("\n\n").map(block);
