import { expect, it } from "vitest";
import { totals } from "../../../src/cart.js";

it("1.1 合计金额", () => {
  // 1.1.1 放入两件商品
  const prices = [10, 20];
  // 1.1.2 读取金额
  const { subtotal, tax, total } = totals(prices);
  // 1.1.2.1 小计正确
  expect(subtotal).toBe(30);
  // 1.1.2.2 税额正确
  expect(tax).toBe(3);
  // 1.1.3 总价正确
  expect(total).toBe(33);
});

it("1.2 空购物车", () => {
  // 1.2.1 总价为零
  expect(totals([]).total).toBe(0);
});
