import { expect, test } from "@playwright/test";

async function emptyCart(page) {
  // 2.1.1 打开购物车
  await page.goto(new URL("../../../dist/index.html", import.meta.url).href);
  // 2.1.2 没有商品
  await expect(page.locator("#count")).toHaveText("0");
}

async function addBook(page) {
  // 2.2.2 加入一本书
  await page.getByRole("button", { name: "Add a book" }).click();
  // 2.2.3 有一件商品
  await expect(page.locator("#count")).toHaveText("1");
}

async function expectTotal(page, total) {
  await expect(page.locator("#total")).toHaveText(total);
}

test("2.1 状态: cart-empty", async ({ page }) => {
  await emptyCart(page);
});

test("2.2 切换: cart-empty -> cart-filled", async ({ page }) => {
  // 2.2.1 状态: cart-empty
  await emptyCart(page);
  await addBook(page);
});

test("3.1 总价含税", async ({ page }) => {
  // 3.1.1 状态: cart-empty
  await emptyCart(page);
  // 3.1.2 切换: cart-empty -> cart-filled
  await addBook(page);
  // 3.1.3 页面显示含税总价
  await expectTotal(page, "11");
});
