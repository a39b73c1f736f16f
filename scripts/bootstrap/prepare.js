// npm runs `prepare` to pack the package and to install it from git, but also after `npm ci` and `npm install` here.
import { realpathSync } from "node:fs";
import { ROOT } from "./paths.js";

const { npm_command: command = "", npm_config_local_prefix: project = ROOT } = process.env;
const isOwnInstall = realpathSync(project) === ROOT && !/^(pack|publish|run|run-script)$/.test(command);
if (!isOwnInstall) await import("./main.js");
