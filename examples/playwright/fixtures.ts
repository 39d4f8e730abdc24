import { test as base } from '@playwright/test';

// Attaches each page as it loads, and the page as the test leaves it, for
// flakewarden to compare. Import test from here in place of @playwright/test.
export const test = base.extend({
  page: async ({ page }, use, testInfo): Promise<void> => {
    const pages: Promise<string>[] = [];
    const capture = (): number => pages.push(page.content().catch((): string => ''));
    page.on('load', capture);
    await use(page);
    capture();
    for (const body of await Promise.all(pages)) {
      if (body) await testInfo.attach('page', { body, contentType: 'text/html' });
    }
  },
});

export { expect } from '@playwright/test';
