// @ts-check
// Node loads this first. A package manager starts a test runner by its path, where no shim on PATH would see it.
const { spawnSync } = require("node:child_process");
const { realpathSync } = require("node:fs");
const { join } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const runner = /\/node_modules\/(jest(-cli)?\/bin\/jest(\.js)?|vitest\/vitest\.mjs|(@playwright\/test|playwright)\/cli\.js)$/;

/** @returns {string} the script that this process is to run, through any link */
function script() {
  try {
    return realpathSync(process.argv[1] ?? "");
  } catch {
    return process.argv[1] ?? ""; // Yarn keeps packages in archives.
  }
}

if (isMainThread && process.env.FLAKEWARDEN_PASSED !== String(process.pid) && runner.test(script())) {
  const command = [process.execPath, ...process.execArgv, script(), ...process.argv.slice(2)];
  const asked = spawnSync("/bin/sh", [join(__dirname, "ask"), ...command], { stdio: "inherit" });
  process.exit(asked.status ?? 1);
}
