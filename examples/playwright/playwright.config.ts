import { defineConfig } from '@playwright/test';

export default defineConfig({
  reporter: [['line'], ['json', { outputFile: 'report.json' }]],
  use: {
    // With a limit of its own, a step fails naming its selector while the page is still open.
    actionTimeout: Number(process.env.ACTION_TIMEOUT ?? 5000),
    launchOptions: {
      // Leave CHROMIUM unset to use the browser of "npx playwright install".
      executablePath: process.env.CHROMIUM,
      args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND'],
    },
  },
});
