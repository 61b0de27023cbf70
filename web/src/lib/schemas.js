// Which arguments each tool takes, from the server's own description. A link made by a tool's answer holds that call's
// arguments, and this is how they all reach the view's call without the page listing them.
import { address } from "./address.js";
import { getJson } from "./server.js";

/** @typedef {{type?: string, enum?: string[], items?: Schema}} Schema */

/** @type {Map<string, Map<string, Schema>>} */
const tools = new Map();
const readOnlyTools = new Set();

export async function loadSchemas() {
  const { paths } = await getJson("/openapi.json");
  for (const { post } of Object.values(paths)) {
    if (post?.["x-read-only"]) {
      readOnlyTools.add(post.operationId);
    }
    if (post?.operationId) {
      tools.set(
        post.operationId,
        new Map(Object.entries(post.requestBody.content["application/json"].schema.properties)),
      );
    }
  }
}

/**
 * @param {string} tool
 * @param {string} name
 */
export const schemaOf = (tool, name) => tools.get(tool)?.get(name);

/** @param {string} tool */
export const isReadOnly = (tool) => readOnlyTools.has(tool);

/**
 * What does not fit stays text, for the server to name in its error.
 * @param {string} text
 * @param {Schema | undefined} schema
 */
function typed(text, schema) {
  if (schema?.type === "boolean" && /^(true|false)$/.test(text)) {
    return text === "true";
  }
  const isNumeric = schema?.type === "integer" || schema?.type === "number";
  return isNumeric && Number.isFinite(Number(text)) ? Number(text) : text;
}

/**
 * A call with each parameter of the address that the tool takes.
 * @param {string} tool
 * @param {Record<string, unknown>} [fixed] wins over the address; null or undefined leaves an argument out
 * @param {readonly string[]} [only] the parameters to consider, if not all
 * @returns {import("./server.js").Call}
 */
export function callFromAddress(tool, fixed = {}, only) {
  const { params } = address.value;
  /** @type {Record<string, unknown>} */
  const args = {};
  for (const [name, schema] of tools.get(tool) ?? []) {
    const values = name === "path" || !only || only.includes(name) ? params.getAll(name).filter(Boolean) : [];
    if (values.length) {
      args[name] = schema.type === "array" ? values.map((each) => typed(each, schema.items)) : typed(values[0], schema);
    }
  }
  const entries = Object.entries({ ...args, ...fixed }).filter(([, value]) => value !== null && value !== undefined);
  return { tool, arguments: Object.fromEntries(entries) };
}
