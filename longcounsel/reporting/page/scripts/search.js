// Converts a query to a pattern, and highlights its matches.
import { createHtml } from "report/dom.js";

const SNIPPET_CONTEXT_LENGTH = 60;

/**
 * Return a regular expression for the literal `query`, in the syntax that JavaScript and the server share.
 * Any white space matches any other, and so do straight and curly quotation marks.
 */
export const buildPattern = (query) =>
  query.trim()
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(/['‘’]/g, "['‘’]")
    .replace(/["“”]/g, '["“”]')
    .replace(/\s+/g, "\\s+");

export const compilePattern = (pattern) => new RegExp(pattern, "iu");

/** Return the nodes for `text`, with each match of `pattern` marked. An empty `pattern` marks nothing. */
export const highlightMatches = (text, pattern) =>
  (pattern ? text.split(compilePattern(`(${pattern})`)) : [text])
    .map((part, index) => (index % 2 ? createHtml("mark", {}, part) : part));

/** Return the part of `text` around the first match of `pattern`, cut at spaces where it has them. */
export function extractSnippet(text, pattern) {
  const match = compilePattern(pattern).exec(text);
  if (!match) return text;
  const before = text.slice(0, match.index);
  const after = text.slice(match.index + match[0].length);
  const isCut = (part) => part.length > SNIPPET_CONTEXT_LENGTH;
  return [
    isCut(before) ? `… ${before.slice(-SNIPPET_CONTEXT_LENGTH).replace(/^\S*\s/, "")}` : before,
    match[0],
    isCut(after) ? `${after.slice(0, SNIPPET_CONTEXT_LENGTH).replace(/\s\S*$/, "")} …` : after,
  ].join("");
}
