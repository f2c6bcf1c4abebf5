import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Page } from 'playwright-core';

const chromiumPath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((directory) => ['chromium', 'chromium-browser'].map((name) => join(directory, name)))
  .find(existsSync);

export const describeWithChromium = chromiumPath ? describe : describe.skip;

export async function launchChromium() {
  const { chromium } = await import('playwright-core');
  // Playwright turns this into --no-sandbox, without which Chromium does not start as root.
  return chromium.launch({ executablePath: chromiumPath, chromiumSandbox: process.getuid?.() !== 0 });
}

export const getEditor = (page: Page) => page.getByRole('textbox', { name: 'Query text' });
export const getButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const getCard = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export async function typeQuery(page: Page, text: string) {
  await getEditor(page).press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

export async function finishJob(page: Page, startJob: () => Promise<void>) {
  await Promise.all([page.waitForResponse('**/api/job'), startJob()]);
  await page.locator('[data-phase=done]').waitFor();
}
