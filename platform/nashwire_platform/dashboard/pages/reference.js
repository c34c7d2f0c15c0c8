// The API's reference, rendered from its OpenAPI document.

import { read } from "../data/api.js";
import { fill, h, table } from "../dom.js";

const GROUPS = { read: "Reading", control: "Control" };

function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return h("a", { href: `#${name}`, onclick: () => (document.getElementById(name).open = true) }, name);
  }
  if (schema.anyOf) return schema.anyOf.map((part, index) => [index > 0 && " or ", typeOf(part)]);
  if (schema.enum) return schema.enum.join(" | ");
  return schema.type === "array" ? ["list of ", typeOf(schema.items)] : (schema.type ?? "any");
}

/** `fields` are {name, schema, required, description}. */
function fieldTable(fields) {
  const row = ({ name, schema, required, description = schema.description }) => {
    const notes = [
      required && "Required.",
      schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`,
      description,
    ];
    return h(
      "tr",
      {},
      h("td", {}, h("code", {}, name)),
      h("td", { class: "prose" }, typeOf(schema)),
      h("td", { class: "prose" }, notes.filter(Boolean).join(" ")),
    );
  };
  return (
    fields.length > 0 &&
    h("div", { class: "scrolls" }, table([["Name"], ["Type"], ["Notes"]], h("tbody", {}, fields.map(row))))
  );
}

const prose = (text) =>
  text &&
  h(
    "p",
    {},
    text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part)),
  );

function route({ path, method, description, parameters = [], requestBody, responses }) {
  const content = (bodies = {}) =>
    Object.entries(bodies).map(([media, { schema }]) => (media.includes("json") ? typeOf(schema) : media));
  const [status, answer] = Object.entries(responses)[0];
  return h(
    "details",
    {},
    h("summary", {}, h("strong", { class: "method" }, method.toUpperCase()), h("code", {}, path)),
    prose(description),
    fieldTable(parameters),
    requestBody && h("p", {}, "Body: ", content(requestBody.content)),
    h("p", {}, `Answer: ${status} `, content(answer.content)),
  );
}

function shape([name, { description, properties = {}, required = [] }]) {
  const fields = Object.entries(properties).map(([field, schema]) => ({
    name: field,
    schema,
    required: required.includes(field),
  }));
  return h("details", { id: name }, h("summary", {}, h("code", {}, name)), prose(description), fieldTable(fields));
}

const { info, paths, components } = await read("openapi.json");
const routes = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, rest]) => ({ path, method, ...rest })),
);
const section = (title, entries) => h("section", { class: "card" }, h("h2", {}, title), h("div", {}, entries));
fill(
  document.getElementById("page"),
  h("h1", {}, `${info.title} ${info.version}: HTTP API`),
  Object.entries(GROUPS).map(([tag, title]) =>
    section(title, routes.filter(({ tags = ["read"] }) => tags.includes(tag)).map(route)),
  ),
  section("Shapes", Object.entries(components.schemas).map(shape)),
);
