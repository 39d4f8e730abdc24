import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from './fixtures';

test('pays for the order', async ({ page }): Promise<void> => {
  await page.goto(pathToFileURL(join(__dirname, 'checkout.html')).href);
  await page.locator('#pay').click();
  await expect(page.getByRole('status')).toHaveText('Paid');
});
