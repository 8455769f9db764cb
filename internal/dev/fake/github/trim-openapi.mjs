// Prints the part of GitHub's OpenAPI description that describes requests about
// repositories and Apps. The whole of it takes seconds and 500 MB to load.
import { readFileSync } from "node:fs";

const wanted = /^\/(repos\/|app\b|applications\/|installation\/|user$|user\/installations|users\/\{username\}$|rate_limit$|search\/issues$)/;
const prose = new Set(["description", "summary", "example", "examples", "externalDocs", "x-github"]);

const whole = JSON.parse(readFileSync(process.argv[2], "utf8"));
const components = {};

// trim copies a node without its prose and responses, and keeps the components
// that it refers to. Under "properties", keys are field names and all stay.
function trim(node, keysAreNames = false) {
  if (Array.isArray(node)) return node.map((item) => trim(item));
  if (node === null || typeof node !== "object") return node;
  if (typeof node.$ref === "string") keep(node.$ref);
  const entries = Object.entries(node)
    .filter(([key]) => keysAreNames || !(prose.has(key) || key === "responses"))
    .map(([key, value]) => [key, trim(value, !keysAreNames && key === "properties")]);
  return Object.fromEntries(entries);
}

function keep(ref) {
  const [, , kind, name] = ref.split("/");
  components[kind] ??= {};
  if (name in components[kind]) return;
  components[kind][name] = {}; // ends a cycle of references
  components[kind][name] = trim(whole.components[kind][name]);
}

const paths = trim(Object.fromEntries(Object.entries(whole.paths).filter(([path]) => wanted.test(path))));
process.stdout.write(JSON.stringify({ openapi: whole.openapi, info: trim(whole.info), paths, components }));
