import { formatCentsAsDecimal } from './sql-random.ts';
import { COUNTRIES, createSyntheticGenerator, formatEventTime, formatIdRange } from './synthetic.ts';

const CATEGORIES = 60;
/** This many products with consecutive ids have the same category. */
const PRODUCT_RANGE_SIZE = 25;
const LINES_PER_ORDER = 4;

const DEPARTMENTS = ['home', 'electronics', 'clothing', 'grocery', 'toys', 'garden', 'books', 'sport'];
const SEGMENTS = ['consumer', 'small business', 'corporate', 'public'];
const STATUSES = ['delivered', 'shipped', 'open', 'returned', 'cancelled'];
const CHANNELS = ['web', 'app', 'store', 'phone'];

export const commerce = createSyntheticGenerator('retail data', 1, (random, scaleRowCount) => {
  const supplierCount = scaleRowCount(300);
  const productCount = scaleRowCount(10_000);
  const customerCount = scaleRowCount(15_000);
  const orderCount = scaleRowCount(60_000);
  const formatListPrice = (product: string): string =>
    `(199 + ${random.drawSkewedInteger('price', 50_000, product)})`;
  return {
    category: `
      SELECT id, ${random.drawName('category')} AS name, ${random.drawWord('department', DEPARTMENTS)} AS department
      FROM ${formatIdRange(CATEGORIES)}`,
    supplier: `
      SELECT id, ${random.drawName('supplier')} AS name, ${random.drawWord('origin', COUNTRIES)} AS country,
        ${random.drawInteger('lead time', 1, 60)} AS lead_days
      FROM ${formatIdRange(supplierCount)}`,
    product: `
      SELECT id, ${random.drawName('product')} AS name, ${random.drawSkewedInteger('shelf', CATEGORIES, `id // ${PRODUCT_RANGE_SIZE}`)} AS category_id,
        ${random.drawSkewedId('maker', supplierCount)} AS supplier_id, ${formatCentsAsDecimal(formatListPrice('id'))} AS price,
        ${random.drawSkewedInteger('stock', 500)} - 1 AS stock, ${random.drawDate('launched', 2010, 2019)} AS launched
      FROM ${formatIdRange(productCount)}`,
    // A part has a higher id than what contains it, so that the bill of materials has no cycle.
    product_link: `
      SELECT DISTINCT * FROM (
        SELECT product_id, CASE WHEN ${random.drawBoolean('same range', 50)} THEN sibling ELSE bestseller END AS related_id,
          'BOUGHT_WITH' AS kind
        FROM (
          SELECT id, ${random.drawInteger('basket', 1, productCount)} AS product_id,
            1 + (product_id + ${random.drawInteger('sibling', 0, PRODUCT_RANGE_SIZE)}) % ${productCount} AS sibling,
            ${random.drawSkewedId('bestseller', productCount)} AS bestseller
          FROM ${formatIdRange(scaleRowCount(50_000))}
        )
        UNION ALL
        SELECT whole, ${random.drawInteger('part', 'whole + 1', productCount)}, 'CONTAINS'
        FROM (SELECT id, ${random.drawInteger('whole', 1, Math.floor(productCount * 0.6))} AS whole FROM ${formatIdRange(scaleRowCount(15_000))})
        UNION ALL
        SELECT id, id + 1, 'REPLACED_BY' FROM ${formatIdRange(productCount - 1)}
        WHERE (id + 1) % ${PRODUCT_RANGE_SIZE} != 0 AND ${random.drawBoolean('replaced', 80)}
      )
      WHERE product_id != related_id ORDER BY ALL`,
    // A referrer joined earlier, so referrals form a forest.
    customer: `
      SELECT id, ${random.drawName('customer')} AS name, ${random.drawWord('segment', SEGMENTS)} AS segment,
        ${random.drawWord('country', COUNTRIES)} AS country, DATE '2010-01-01' + (id * 3650 // ${customerCount})::INTEGER AS joined,
        CASE WHEN id > 1 AND ${random.drawBoolean('referred', 85)} THEN ${random.drawInteger('referrer', 1, 'id - 1')} END AS referrer_id
      FROM ${formatIdRange(customerCount)}`,
    orders: `
      SELECT id, ${random.drawSkewedId('buyer', customerCount)} AS customer_id, ${formatEventTime(orderCount)}::DATE AS ordered,
        ${random.drawWord('status', STATUSES)} AS status, ${random.drawWord('channel', CHANNELS)} AS channel
      FROM ${formatIdRange(orderCount)}`,
    // Each line belongs to one of two neighboring orders, so that orders vary in length.
    order_line: `
      SELECT id, least(${orderCount}, 1 + (id - 1 + ${random.drawInteger('order', 0, LINES_PER_ORDER - 1)}) // ${LINES_PER_ORDER}) AS order_id,
        product_id, ${random.drawSkewedInteger('quantity', 10)} AS quantity, ${formatCentsAsDecimal(formatListPrice('product_id'))} AS price,
        ((${random.drawSkewedInteger('discount', 7)} - 1)::DECIMAL(2, 0) * 0.05)::DECIMAL(3, 2) AS discount
      FROM (SELECT id, ${random.drawSkewedId('sold', productCount)} AS product_id FROM ${formatIdRange(orderCount * LINES_PER_ORDER)})`,
    review: `
      SELECT id, ${random.drawSkewedId('reviewed', productCount)} AS product_id, ${random.drawSkewedId('reviewer', customerCount)} AS customer_id,
        6 - ${random.drawSkewedInteger('stars', 5)} AS stars, ${random.drawDate('written', 2020, 2024)} AS written
      FROM ${formatIdRange(scaleRowCount(30_000))}`,
  };
});
