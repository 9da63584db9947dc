// The API reference, drawn from openapi.json.

import { byId, html, table } from "./dom.js";

const api = await (await fetch("openapi.json")).json();

const nameOf = (schema) => schema.$ref.split("/").at(-1);
const prose = (text = "") =>
  html("span", {}, ...text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part)));

function typeOf(schema) {
  if (schema.$ref) return [html("a", { href: `#${nameOf(schema)}` }, nameOf(schema))];
  if (schema.anyOf) return schema.anyOf.flatMap((option, index) => [index ? " or " : "", ...typeOf(option)]);
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  return [schema.enum?.join(", ") ?? (schema.contentMediaType ? "file" : (schema.type ?? "any"))];
}

function fields({ properties = {}, required = [] }) {
  const requiredFirst = ([a], [b]) => required.includes(b) - required.includes(a);
  const rows = Object.entries(properties).sort(requiredFirst).map(([name, field]) => [
    html("code", {}, required.includes(name) ? `${name}*` : name),
    html("span", {}, ...typeOf(field)),
    prose(field.description),
    html("code", {}, field.examples ? JSON.stringify(field.examples[0]) : ""),
  ]);
  return table(["Field (* required)", "Type", "Meaning", "Example"], rows);
}

const card = (title, ...children) =>
  html("section", { class: "card wide", id: title }, html("h2", {}, title), ...children);

function operation(path, method, { description, requestBody, responses }) {
  const form = requestBody?.content["multipart/form-data"].schema;
  const outcomes = Object.entries(responses).map(([status, response]) => {
    const schema = response.content?.["application/json"]?.schema;
    return [status, schema ? html("span", {}, ...typeOf(schema)) : prose(response.description)];
  });
  return card(
    `${method.toUpperCase()} ${path}`,
    html("p", {}, prose(description)),
    form ? fields(api.components.schemas[nameOf(form)]) : "",
    table(["Status", "Response"], outcomes),
  );
}

byId("reference").append(
  ...Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, details]) => operation(path, method, details)),
  ),
  ...Object.entries(api.components.schemas)
    .filter(([name, schema]) => schema.properties && !name.endsWith("Form"))
    .map(([name, schema]) => card(name, fields(schema))),
);
