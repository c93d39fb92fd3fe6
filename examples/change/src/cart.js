// The bug that the tests find: the rate should be 10.
const TAX_PERCENT = 20;

export function totals(prices) {
  const subtotal = prices.reduce((sum, price) => sum + price, 0);
  const tax = (subtotal * TAX_PERCENT) / 100;
  return { subtotal, tax, total: subtotal + tax };
}
