// Fetches Cursor's hook loader and runner from the cursor-sdk wheel, and makes them callable.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";

const VERSION = "1.1.0";
const MEMBER = "cursor_sdk/_vendor/bridge/node_modules/@cursor/sdk/dist/esm/804.js";
const MEMBER_SHA256 = "a36908f8e6b9d6df455deaff090d4308151943d409472fceb15da2d6b2b5a928";
const CACHE = path.resolve(process.env.AGENT_RIG_CACHE || path.join(os.homedir(), ".cache", "agent-rig"));
const BUNDLE = path.join(CACHE, `cursor-sdk-${VERSION}`, "804.js");
const UNZIP = "import sys,zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))";
const NODE_IMPORT =
  /\b([\w$]+)=[\w$]+\("(node:(?:os|path|fs|fs\/promises|stream\/promises|string_decoder|child_process))"\)/g;

export function fail(message) {
  throw new Error(message);
}

const isPinned = (code) => createHash("sha256").update(code).digest("hex") === MEMBER_SHA256;

function python(...args) {
  const program = process.env.PYTHON || "python3";
  const run = spawnSync(program, args, { stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1 << 26 });
  return run.status === 0 ? run.stdout : fail(`${program} failed: ${run.error?.message ?? "see above"}`);
}

export function installBundle() {
  if (fs.existsSync(BUNDLE) && isPinned(fs.readFileSync(BUNDLE))) return BUNDLE;
  const folder = path.dirname(BUNDLE);
  fs.mkdirSync(folder, { recursive: true });
  // Always the Windows wheel, so that every machine gets the same bytes. It is only unzipped.
  python("-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--platform=win_amd64",
    "--python-version=3.12", "--dest", folder, `cursor-sdk==${VERSION}`);
  const wheel = path.join(folder, `cursor_sdk-${VERSION}-py3-none-win_amd64.whl`);
  const code = python("-c", UNZIP, wheel, MEMBER);
  fs.rmSync(wheel);
  if (!isPinned(code)) fail(`${MEMBER} does not match the pinned SHA-256`);
  fs.writeFileSync(BUNDLE, code);
  return BUNDLE;
}

// In a landmark, ID stands for any minified name.
function find(what, landmark, within) {
  return new RegExp(landmark.source.replaceAll("ID", "[\\w$]+")).exec(within)
    ?? fail(`cannot find ${what} in ${BUNDLE}; install it again, or update the landmarks in bundle.mjs`);
}

function cut(what, start, end, source) {
  const first = find(`the start of ${what}`, start, source);
  const rest = source.slice(first.index);
  return { name: first[1], code: rest.slice(0, find(`the end of ${what}`, end, rest).index) };
}

// Evaluates four stretches of the bundle. The rest, which is the agent, is never evaluated.
export function cursorCode(windows) {
  if (!fs.existsSync(BUNDLE)) fail(`${BUNDLE} is missing; run "cursor_hooks.mjs install" first`);
  const source = fs.readFileSync(BUNDLE, "utf8");
  const rules = cut("the validators",
    /\b(ID)=\{beforeShellExecution:"/, /var ID=ID\("[^"]*\/hooks_pb\.js"/, source);
  const core = cut("the loader and runner",
    /function (ID)\(ID\)\{return Object\.values\(ID\)\.some.{0,200}Application Support/,
    /class ID\{[^{}]*\{[^{}]*this\.configuredSteps=/, source);
  const reader = cut("the file reader",
    /class (ID)\{async readFile\(.{0,400}async pathContainsSymlink/, /(?<=.)class /, source);
  const shell = cut("the process launcher",
    /function (ID)\(ID=process\.cwd\(\)\)\{.{0,40}getCwd:/, /(?<=\})function ID\(/, source);
  const loader = find("the loader", /class (ID)\{[^{}]*\{this\.fileReader=/, core.code)[1];
  const runner = find("the runner", /class (ID)\{[^{}]*\{this\.workspacePath=/, core.code)[1];

  // What those stretches expect around them: Node's modules, a platform, and three stand-ins.
  const scope = { process: { platform: windows ? "win32" : "linux", env: process.env, cwd: process.cwd } };
  const require = createRequire(import.meta.url);
  for (const [, name, id] of source.matchAll(NODE_IMPORT)) scope[name] ??= { ...require(id), default: require(id) };
  const standIn = (what, landmark, within, result) => {
    const [, module, member] = find(what, landmark, within);
    scope[module] = { [member]: () => result };
  };
  const logger = { warn: (_context, ...args) => console.error(...args) };
  standIn("the logger", /(ID)\.(ID)\)\("cli-hooks-executor"/, core.code, logger);
  standIn("the tracing context", /\.warn\(\(0,(ID)\.(ID)\)/, core.code, {});
  standIn("the PowerShell lookup", /executable:\(0,(ID)\.(ID)\)/, shell.code, "pwsh");

  const body = `"use strict"; const ${rules.code}; ${core.code}; ${reader.code}; ${shell.code};
    return { events: Object.values(${rules.name}), Loader: ${loader}, Runner: ${runner},
      Reader: ${reader.name}, newShell: ${shell.name} };`;
  return new Function(...Object.keys(scope), body)(...Object.values(scope));
}
