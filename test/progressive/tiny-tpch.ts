import { createParquetDirectory } from './support.ts';

const createChoiceSql = (salt: number, ...texts: string[]) =>
  `['${texts.join("', '")}'][1 + floor(draw(n, ${salt}) * ${texts.length})::INT]`;
const createRandomIntegerSql = (salt: number, count: number) => `floor(draw(n, ${salt}) * ${count})::INT`;
const createOrderDateSql = (order: string) => `DATE '1993-01-01' + (${order} * 37 % 1500)::INT`;

let directoryPromise: Promise<string> | undefined;

/** TPC-H's tables, filled with the constants of its queries so that each has an answer. */
export function getTinyTpchDirectory() {
  directoryPromise ??= createParquetDirectory({
    region: `SELECT n AS r_regionkey, ['EUROPE', 'ASIA', 'AMERICA'][n + 1] AS r_name, '' AS r_comment FROM range(3) t(n)`,
    nation: `SELECT n AS n_nationkey, ['FRANCE', 'GERMANY', 'SAUDI ARABIA', 'INDIA', 'BRAZIL', 'CANADA'][n + 1] AS n_name,
      n // 2 AS n_regionkey, '' AS n_comment FROM range(6) t(n)`,
    supplier: `SELECT n AS s_suppkey, 'supplier ' || n AS s_name, 'street' AS s_address, n % 6 AS s_nationkey, '1' AS s_phone,
      n * 10 AS s_acctbal, if(n = 3, 'Customer Complaints', '') AS s_comment FROM range(24) t(n)`,
    customer: `SELECT n AS c_custkey, 'customer ' || n AS c_name, 'street' AS c_address, n % 6 AS c_nationkey,
      ${createChoiceSql(1, '13-1', '31-2', '99-3')} AS c_phone, ${createRandomIntegerSql(2, 900)} AS c_acctbal,
      ${createChoiceSql(3, 'BUILDING', 'HOUSEHOLD')} AS c_mktsegment, '' AS c_comment FROM range(300) t(n)`,
    part: `SELECT n AS p_partkey, ${createChoiceSql(1, 'forest green', 'red')} AS p_name, 'maker' AS p_mfgr,
      ${createChoiceSql(2, 'Brand#12', 'Brand#23')} AS p_brand, ${createChoiceSql(3, 'PROMO BRASS', 'ECONOMY ANODIZED STEEL')} AS p_type,
      ${createChoiceSql(4, '3', '15')} AS p_size, ${createChoiceSql(5, 'SM BOX', 'MED BOX')} AS p_container, 1 AS p_retailprice, '' AS p_comment
      FROM range(200) t(n)`,
    partsupp: `SELECT n // 2 AS ps_partkey, n % 24 AS ps_suppkey, ${createRandomIntegerSql(1, 999)} AS ps_availqty,
      ${createRandomIntegerSql(2, 99)} AS ps_supplycost, '' AS ps_comment FROM range(400) t(n)`,
    orders: `SELECT n AS o_orderkey, ${createRandomIntegerSql(1, 200)} AS o_custkey, ${createChoiceSql(2, 'F', 'O')} AS o_orderstatus, n AS o_totalprice,
      ${createOrderDateSql('n')} AS o_orderdate, ${createChoiceSql(3, '1-URGENT', '5-LOW')} AS o_orderpriority, 'clerk' AS o_clerk,
      0 AS o_shippriority, ${createChoiceSql(4, 'special requests', '', '')} AS o_comment FROM range(1500) t(n)`,
    lineitem: `SELECT n // 4 AS l_orderkey, ${createRandomIntegerSql(1, 400)} // 2 AS l_partkey, ${createRandomIntegerSql(1, 400)} % 24 AS l_suppkey,
      n % 4 AS l_linenumber, 1 + ${createRandomIntegerSql(2, 99)} AS l_quantity, ${createRandomIntegerSql(3, 9999)} AS l_extendedprice,
      ${createRandomIntegerSql(4, 10)} / 100 AS l_discount, 0.02 AS l_tax, ${createChoiceSql(5, 'R', 'N')} AS l_returnflag, 'F' AS l_linestatus,
      ${createOrderDateSql('n // 4')} + ${createRandomIntegerSql(6, 90)} AS l_shipdate, l_shipdate + ${createRandomIntegerSql(7, 30)} AS l_commitdate,
      l_shipdate + ${createRandomIntegerSql(8, 30)} AS l_receiptdate, 'DELIVER IN PERSON' AS l_shipinstruct,
      ${createChoiceSql(9, 'AIR', 'MAIL', 'SHIP')} AS l_shipmode, '' AS l_comment FROM range(6000) t(n)`,
  });
  return directoryPromise;
}
