// The Playwright reporter of `flakewarden run`. It writes, beside this file, the
// part of the JSON reporter's format that flakewarden reads.
const fs = require('fs');
const path = require('path');

module.exports = class {
  errors = [];

  printsToStdio() {
    return false;
  }

  /** @param {import('@playwright/test/reporter').FullConfig} config @param {import('@playwright/test/reporter').Suite} root */
  onBegin(config, root) {
    this.config = config;
    this.root = root;
    delete process.env.PW_TEST_REPORTER; // A Playwright that a test starts is not ours to report.
  }

  /** @param {import('@playwright/test/reporter').TestError} error */
  onError(error) {
    // Playwright reports the limit of --max-failures as an error too.
    if (!/Testing stopped early/.test(error.message ?? '')) this.errors.push(error);
  }

  onEnd() {
    const { rootDir, configFile, maxFailures } = this.config ?? {};
    const suites = (this.root?.suites ?? []).flatMap((project) => project.suites.map((file) => this.suite(file, project.title)));
    const report = { config: { rootDir, configFile, maxFailures }, suites, errors: this.errors };
    fs.writeFileSync(path.join(__dirname, 'playwright.json'), JSON.stringify(report));
  }

  /** @param {import('@playwright/test/reporter').Suite} suite @param {string} projectName */
  suite(suite, projectName) {
    const relative = (/** @type {string} */ file) => path.relative(this.config.rootDir, file).split(path.sep).join('/');
    return {
      title: suite.title,
      file: relative(suite.location.file),
      specs: suite.tests.map((test) => ({
        title: test.title,
        file: relative(test.location.file),
        line: test.location.line,
        tests: [{ projectName, expectedStatus: test.expectedStatus, results: test.results.map(result) }],
      })),
      suites: suite.suites.map((child) => this.suite(child, projectName)),
    };
  }
};

/** @param {import('@playwright/test/reporter').TestResult} attempt */
function result({ status, duration, error, errors, attachments }) {
  return { status, duration, error, errors, attachments: attachments.map((a) => ({ ...a, body: a.body?.toString('base64') })) };
}
