// The plan's browser items in @playwright/test, with its default settings.
import { expect, test } from '@playwright/test';

test.use({
  baseURL: `http://127.0.0.1:${process.env.PORT}`,
  launchOptions: { executablePath: process.env.CHROMIUM || undefined },
});

test('home', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByText('Quayside Books')).toBeVisible();
});

test('link', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('link', { name: 'Basket' }).click();
  await expect(page).toHaveURL('/basket');
});

test('mobile', async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await page.goto('/');
  await expect(page.getByRole('button', { name: 'Browse' })).toBeVisible();
});

test('add', async ({ page }) => {
  await page.goto('/basket');
  await page.getByRole('button', { name: 'Add' }).click();
  await expect(page.getByText('1 book')).toBeVisible();
});

test('disabled', async ({ page }) => {
  await page.goto('/basket');
  await expect(page.getByRole('button', { name: 'Check out' })).toBeDisabled();
});

test('absent', async ({ page }) => {
  await page.goto('/basket');
  await expect(page.getByText('Out of stock')).toBeHidden();
});

test('join', async ({ page }) => {
  await page.goto('/club');
  await page.getByLabel('Name').fill('Ada');
  await page.getByLabel('Shelf').selectOption('Poetry');
  await page.getByLabel('Send me post').check();
  await page.getByRole('button', { name: 'Join' }).click();
  await expect(page.getByText('Hello Ada of Poetry')).toBeVisible();
});

test('search', async ({ page }) => {
  await page.goto('/search');
  await page.getByLabel('Title').fill('Tides');
  await page.getByRole('button', { name: 'Find' }).click();
  await expect(page.getByText('Results for Tides')).toBeVisible();
});

test('store', async ({ page }) => {
  await page.goto('/account');
  await page.getByRole('button', { name: 'Store' }).click();
  await expect(page.getByText('Stored')).toBeVisible();
});

test('console', async ({ page }) => {
  await page.goto('/club');
  expect(await page.pageErrors()).toEqual([]);
  expect((await page.consoleMessages()).filter((message) => message.type() === 'error')).toEqual([]);
});
