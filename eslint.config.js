import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const RUNS_IN_WORKERD = ["js/engine/loaders/workerd.js", "bench/d1/in-worker/**", "scripts/free-cpu/in-worker.js", "tests/workerd/ts-app/sagas.js"];

export default defineConfig(
  globalIgnores(["**/.wrangler/", "**/build/", "**/target/", "js/dist/", "src/admin/dashboard/"]),
  js.configs.recommended,
  { files: ["**/*.ts", "**/*.tsx"], extends: [typescript.configs.recommended] },
  { ignores: RUNS_IN_WORKERD, languageOptions: { globals: globals.nodeBuiltin } },
  { files: RUNS_IN_WORKERD, languageOptions: { globals: { ...globals.serviceworker, scheduler: "readonly" } } },
);
