import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Selection } from "./binding.ts";
import type { ConfigFile } from "./config/file.ts";
import { flag, shellWord } from "./paths.ts";
import { exportStep } from "./runners.ts";

const VITE_PORT = 5173;

/** What is left for the user to do in their own Worker. */
export function nextSteps(config: ConfigFile, binding: string, selection: Selection & { runners?: boolean }): string[] {
  const flags = flag("config", selection.config) + flag("env", selection.env);
  const migrate = (where: string) => `npx wrangler d1 migrations apply ${shellWord(binding)} ${where}${flags}`;
  const { dev, deploy } = usesVite(config) ? viteCommands(selection.env) : wranglerCommands(flags);
  return [
    `Define a queue on env.${binding}, and export its scheduled handler:\nsee node_modules/d1q/docs/start-typescript.md`,
    ...(selection.runners ? [exportStep(config)] : []),
    ["Run it locally, and tick from another terminal:", migrate("--local"), ...dev].join("\n"),
    ['Deploy. On Workers Paid, first set the variable D1Q_PLAN to "paid":', migrate("--remote"), ...deploy].join("\n"),
  ];
}

function usesVite({ dir }: ConfigFile): boolean {
  const path = join(dir, "package.json");
  return existsSync(path) && readFileSync(path, "utf8").includes('"@cloudflare/vite-plugin"');
}

function wranglerCommands(flags: string) {
  return { dev: [`npx wrangler dev${flags}`, "npx d1q tick --every 2"], deploy: [`npx wrangler deploy${flags}`] };
}

/** Wrangler deploys Vite's last build, whose environment was chosen when it was built. */
function viteCommands(env?: string) {
  const vite = `${env ? `CLOUDFLARE_ENV=${shellWord(env)} ` : ""}npx vite`;
  return { dev: [`${vite} dev`, `npx d1q tick --port ${VITE_PORT} --every 2`], deploy: [`${vite} build`, "npx wrangler deploy"] };
}
