-- One expression to a line or between semicolons, over the rows of `expressions.py`.
-- Whole numbers
i + j; i - j; i * j; i / j; i % j; i div j; -i; +i; abs(i); pmod(i, j); mod(i, j); i + 1; 2 * i - 1
l + i; l - 1; l * 3; l / 7; l % 7; l div 7; -l; abs(l); t + t; t * 2; h + t; h * h; -t; abs(h)
i + j + l + h + t + i + j + l + h + t + i + j + l + h + t + i + j + l + h + t + i + j + l + h + t
i & j; i | j; i ^ j; ~i; shiftleft(i, 2); shiftright(i, 1); bit_count(i); sign(i); negative(i)
try_add(imax, 1); try_subtract(lmax, 1); try_multiply(imax, 2); try_multiply(lmax, lmax)
try_divide(i, z); try_mod(i, z); imax + 1L; imax / -1; lmax / 3; imax * 1.5; lmax % 10; i + NULL
round(i, -1); round(l, -2); bround(i, -1); round(i); round(i, 1); ceil(i); floor(l); factorial(t)
greatest(i, j); least(i, l); greatest(i, a); least(x, i); 7 / 2; 1 + 2 * 3; -7 % 3; 2147483648 + 1
-- Decimals
a + b; a - b; a * b; a / b; a % b; a div b; -a; abs(a); pmod(a, b); a / 3; 1 / b; a / j; i / b
a / l2; l / b; a * i; a * 100; a + 1; a - l; a * 1.1; a / 1.19; a + 0.005; a % 2; a * t; a / 100
round(a / b * 100, 4); round(a / b, 2); (a - b) / b; a / b / b; a * b / 3; a * b * b; a * b * b * b
a / b + b / 7; 100.0 * i / j; i * 1.0 / j; 2.00 / 3.00; 1.0 / 3; 0.1 + 0.2; a * (1 - r); a * r / 12
w + w; w - a; w * a; w * w; w / b; a / v; w / v; w % b; w + 1; w * 2; w / 3; big + r; big * r; big / 7
big - w; big / b; w + i; w * l; try_divide(a, b); try_divide(a, z); try_divide(i, b); try_add(a, b)
try_multiply(a, b); try_subtract(a, 1); try_multiply(dmax, dmax); try_add(dmax, dmax); try_mod(a, z)
round(a); round(a, 1); round(a, 3); round(a, -1); round(r, 2); round(w, 2); bround(a, 1); bround(r, 3)
ceil(a); floor(a); ceil(a, 1); floor(a, 1); ceil(w); sign(a); a + x; a * x; a / y; a * f; sqrt(abs(a))
pow(a, 2); a / nullif(z, 0); coalesce(a, 0); coalesce(a, r); coalesce(a, i); coalesce(a / b, 0)
greatest(a, r); if(p, a, 0); if(p, a, w); nvl(a, 0.5); a / b > 0.666666; a / b = r; w = a; big > w
-- Floating point
x + y; x - y; x * y; x / y; x % y; -x; abs(x); x + 1; x * 100; x / 3; pmod(x, y); x * 0.1; x + i
f + f; f * 2; f / 3; f + x; f * 1.5; f + i; f * l; e + 1; e * 0; e - e; -e; abs(e); e / y; e % 2
try_divide(x, z); try_divide(e, e); round(x); round(x, 1); round(x, 2); round(x, -1); round(x * 100) / 100
round(e); round(e, 2); round(g, 2); round(g, 5); round(g, -3); round(f, 2); round(f); round(x / 3, 10)
bround(x); bround(x, 2); bround(e, 1); bround(f, 1); ceil(x); floor(x); ceil(f); ceil(x, 1); floor(x, 2)
ceil(e); floor(e); rint(x); sign(x); sign(e); sqrt(x); sqrt(e); sqrt(i); cbrt(8); pow(x, 2); pow(x, 0.5)
pow(i, 2); pow(2, j); pow(e, 0); pow(z, -1); exp(z); exp(1); ln(z); ln(-1); ln(1); log10(100); log10(z)
log2(8); log(2, 8); log1p(z); round(ln(x), 9); round(log10(i), 9); round(exp(y), 6); round(sin(x), 9)
round(cos(x), 9); round(atan2(x, y), 9); round(acos(x), 9); round(degrees(x), 6); round(radians(x), 9)
pi(); hypot(3, 4); isnan(e); isnan(x); nanvl(e, 0); greatest(e, x); least(e, x); width_bucket(x, 0, 10, 5)
-- Comparisons and conditions
e = 0; e > 0; e < 0; e >= 0; e <= 0; e = e; e <> 0; e <=> 0; e > 5; e in (0, 1); e between 0 and 1
sqrt(x) > 5; pow(x, 0.5) < 0; e - e > 1; e * 0 = 0; e * 0 >= 0; x * 0 < 0; nullif(e, 0); x = 1.005; f = 1.005
f > x; a = x; a > 0; a = 2; a >= r; i = j; i < l; i <=> j; i != j; i == 1; l = x; s < u; s = u; s >= 'a'
n = 12; n > 5; n = i; d = '2024-02-29'; d > '2024-01-31'; ts > '2024-02-29'; d < ts; d = ts; p = true
i in (1, 2, NULL); i not in (1, NULL); s in ('', 'a.b'); a in (2, 0.01); i between 1 and j; a not between 0 and 2
p and q; p or q; not p; p is true; p is not false; i is null; s is not null; i is distinct from j
case when i > 0 then 'up' when i < 0 then 'down' end; case i when 1 then a when 2 then 0 else -1 end
case when z = 0 then 0 else i / z end; case when z <> 0 then a / z end; if(z = 0, NULL, x / z)
case when imax < 100 and imax > -100 then imax * 2 end; if(p, i, x); if(p, i, l); if(p, d, ts); if(p, f, a)
coalesce(i, j, 0); coalesce(s, 'none'); coalesce(x, 0); coalesce(i, x); coalesce(i, 0.5); coalesce(n, 0)
nullif(i, 1); nullif(s, ''); nvl(i, 0); nvl(a, 0); nvl(d, date'2000-01-01'); nvl2(i, j, 0); ifnull(s, u); ifnull(x, 0)
zeroifnull(i); nullifzero(z); equal_null(i, j); isnull(i); greatest(s, u); least(d, date'2024-01-31')
-- Casts
cast(x as decimal(18,2)); cast(x as decimal(10,0)); cast(x as decimal(38,18)); cast(f as decimal(18,2))
cast(f as decimal(18,10)); try_cast(e as decimal(18,2)); try_cast(g as decimal(38,10)); x::decimal(9,1)
cast(x as int); cast(x as bigint); cast(a as int); cast(a as bigint); cast(a as double); cast(w as double)
cast(a as float); cast(x as float); cast(g as float); cast(f as double); cast(l as double); cast(lmax as double)
cast(r as decimal(5,2)); cast(a as decimal(10,1)); cast(i as decimal(12,2)); cast(l as int); cast(t as bigint)
try_cast(lmax as int); try_cast(imax as smallint); try_cast(e as int); try_cast(g as bigint); try_cast(big as int)
try_cast(big as decimal(10,2)); try_cast(imax as decimal(5,0)); int(x); double(a); bigint(a); string(g); decimal(x)
cast(x as string); cast(e as string); cast(g as string); cast(f as string); cast(cast(g as float) as string)
cast(a as string); cast(w as string); cast(r as string); cast(i as string); cast(p as string); cast(d as string)
cast(ts as string); try_cast(g as string); cast(ar as string); cast(array(g) as string); cast(struct(i, s) as string)
cast(n as int); cast(n as double); cast(n as decimal(10,2)); try_cast(m as int); try_cast(m as bigint)
try_cast(m as double); try_cast(m as decimal(10,2)); try_cast(m as boolean); try_cast(s as int); n + 1; n * 1.5; n / 2
cast(p as int); cast(i as boolean); cast(x as boolean); cast(a as boolean); cast(p as double)
cast(ts as date); cast(d as timestamp); cast(ts as bigint); cast(ts as double); cast(i as timestamp)
try_cast(k as date); try_cast(k as timestamp); cast(ar as array<string>); cast(array(x) as array<decimal(9,2)>)
cast(cast(s as binary) as string); typeof(a / b); typeof(i + 1); typeof(a * 2)
-- Text
upper(s); lower(s); initcap(s); initcap(u); length(s); octet_length(s); char_length(u); reverse(s); ascii(s)
trim(s); ltrim(s); rtrim(s); trim(both 'a' from s); trim(leading '0' from n); btrim(s, 'ab'); trim(m)
substring(s, 2); substring(s, 2, 3); substring(s, 0, 2); substring(s, -2); substring(s, -20, 18); substr(s, i, 2)
substring(s from 2 for 2); left(s, 2); right(s, 2); left(s, -1); right(s, 0); left(s, i); right(s, i)
lpad(s, 5, '*'); rpad(s, 5, 'xy'); lpad(n, 6, '0'); lpad(i, 5, '0'); lpad(s, 3); lpad(s, 5, ''); repeat(s, 2); space(2)
concat(s, u); concat(s, '-', i); concat(s, a); concat('v', g); concat(d, ' ', p); concat('at ', ts); s || u; s || g; i || j
concat_ws('-', s, u); concat_ws('|', i, a, g, d, p); concat_ws(',', sa); concat_ws('/', s, sa); concat_ws(' ', ts, f)
replace(s, 'a', 'x'); replace(s, '', 'x'); replace(s, '.'); translate(s, 'ab.', 'x'); overlay(s placing '_' from 2)
instr(s, 'b'); instr(s, ''); locate('b', s); locate('b', s, 3); position('b' in s); find_in_set('b', 'a,b')
contains(s, 'b'); startswith(s, 'a'); endswith(s, ''); s like 'a%'; s like '_._'; s ilike 'A%'; s not like '%b'; s like '%\\%'
split(s, ' '); split(s, '\\.'); split(s, ''); split(u, '[ ,]', 2); split(s, ' ')[0]; split_part(u, ' ', 2); split_part(u, ' ', -1)
substring_index(u, ' ', 1); substring_index(u, ' ', -1); length(g); length(i); upper(g); substring(d, 1, 7); substring(l, 1, 2)
s rlike '^[a-z]'; s rlike '\\d'; s rlike '^\\w+$'; u rlike '\\s'; s rlike '(?i)^A'; u rlike '\\bo\\b'; regexp_like(s, '\\p{L}'); s not rlike 'b'
regexp_replace(s, '[^a-z]', ''); regexp_replace(u, '\\s+', ' '); regexp_replace(s, '(a)(.)', '$2$1'); regexp_replace(s, '\\W', '_')
regexp_replace(s, '(a)', '$1x'); regexp_replace(s, '\\D', ''); regexp_replace(s, 'a', '\\$'); regexp_replace(s, '^', '>')
regexp_extract(u, '(\\w+) (\\w+)', 2); regexp_extract(m, '\\d+', 0); regexp_extract(s, '([a-z]+)'); regexp_extract_all(u, '(\\w+)', 1)
regexp_count(u, '[a-z]'); regexp_substr(u, '[a-z]+'); regexp_instr(u, 'o'); levenshtein(s, u); soundex(u); chr(65); mask(u)
md5(s); sha1(s); sha2(s, 256); crc32(s); hash(s); hash(i, l); xxhash64(s, i); hash(a, d); base64(cast(s as binary)); hex(i); hex(s)
bin(i); conv(n, 10, 16); format_number(x, 2); format_number(a, 1); format_number(l, 0); format_string('%d-%s', i, s)
format_string('%.2f', x); format_string('%05d', i); format_string('%s', g); to_char(a, '99990.00'); to_number('1,234.5', '9,999.9')
url_encode(s); parse_url('https://a.org/p?q=1', 'HOST'); decode(encode(s, 'UTF-8'), 'UTF-8'); elt(1, s, u); 'it\'s'; "two" || 'a\tb'
get_json_object(js, '$.a'); get_json_object(js, '$.b[0]'); from_json(js, 'a string'); to_json(struct(i, s, a, d, p))
to_json(struct(x)); to_json(struct(g)); to_json(struct(ts)); to_json(ar)
-- Dates and times
year(d); month(d); day(d); quarter(d); dayofweek(d); weekday(d); dayofyear(d); weekofyear(d); last_day(d); year(ts)
hour(ts); minute(ts); second(ts); dayname(d); monthname(d); next_day(d, 'Mon'); extract(year from d); extract(week from d)
extract(second from ts); extract(dow from d); date_part('month', d); extract(doy from ts); extract(yearofweek from d)
date_add(d, 1); date_sub(d, i); d + 1; d - 1; d + i; add_months(d, 1); add_months(d, -12); add_months(d, i); dateadd(d, 3)
datediff(d, d2); datediff(ts, d2); date_diff(d, '2024-01-01'); d - d2; ts - ts2; months_between(d, d2); months_between(ts, ts2)
d + interval 1 month; d - interval 1 year; d + interval 1 day; d + interval 36 hours; ts + interval 1 month; ts - interval '90' minute
timestampadd(month, 1, ts); timestampdiff(day, ts2, ts); timestampdiff(month, ts2, ts); timestampdiff(hour, ts2, ts); datediff(day, d2, d)
trunc(d, 'month'); trunc(d, 'year'); trunc(d, 'week'); trunc(d, 'quarter'); date_trunc('month', ts); date_trunc('hour', ts)
date_trunc('week', d); date_trunc('day', ts); date_format(d, 'yyyy-MM'); date_format(d, 'dd/MM/yy'); date_format(d, 'EEEE, MMMM d')
date_format(ts, 'yyyy-MM-dd HH:mm:ss'); date_format(ts, 'h:mm a'); date_format(ts, 'HH:mm:ss.SSS'); date_format(d, 'E MMM'); date_format(d, 'D')
date_format(d, 'yyyyMMdd'); date_format(d, 'Q'); date_format(ts, "yyyy-MM-dd'T'HH:mm:ssXXX"); to_date(ts); date(ts); to_date('2024-02-29')
to_date('29/02/2024', 'dd/MM/yyyy'); to_date('20240229', 'yyyyMMdd'); to_date('5/3/24', 'd/M/yy'); to_date('2024-03', 'yyyy-MM')
to_timestamp('2024-02-29 13:05', 'yyyy-MM-dd HH:mm'); try_to_timestamp(k); try_to_timestamp(k, 'yyyy-MM-dd'); to_timestamp(d)
unix_timestamp(ts); unix_timestamp(d); unix_seconds(ts); unix_millis(ts); unix_date(d); from_unixtime(l); from_unixtime(i, 'yyyy-MM-dd')
timestamp_seconds(l); timestamp_millis(l); date_from_unix_date(i); make_date(2024, 2, 29); make_date(year(d), month(d), 1)
make_timestamp(2024, 2, 29, 1, 2, 3.5); from_utc_timestamp(ts, 'America/Sao_Paulo'); to_utc_timestamp(ts, 'Europe/Berlin')
(unix_timestamp(ts) - unix_timestamp(ts2)) / 3600; datediff(d, d2) / 365.25; floor(months_between(d, d2) / 12); year(d) * 100 + month(d)
cast(d - d2 as int); sequence(date'2024-01-31', date'2024-04-30', interval 1 month); year('2024-02-29')
-- Arrays, maps and structs
size(ar); cardinality(sa); array_size(ar); get(ar, 0); get(ar, 5); try_element_at(ar, -1); try_element_at(sa, 2); array(i, j)[1]
array_contains(ar, 1); array_contains(sa, 'a'); array_position(ar, 2); array_max(ar); array_min(ar); array_distinct(ar); sort_array(ar)
sort_array(ar, false); array_sort(sa); array_join(sa, ','); array_join(sa, ',', '?'); array_join(ar, '-'); array_join(array(g), ',')
array_union(ar, array(1, 9)); array_intersect(ar, array(1, 2)); array_except(ar, array(1)); arrays_overlap(ar, array(1)); array_remove(ar, 1)
array_compact(ar); array_append(ar, 4); concat(ar, ar); reverse(ar); slice(ar, 1, 2); flatten(array(ar, ar)); sequence(1, 3); array_repeat(i, 2)
array(i, a); array(x, i); transform(ar, v -> v * 2); transform(ar, (v, o) -> v + o); transform(ar, v -> v / b); filter(ar, v -> v % 2 = 1)
transform(array(x, y), v -> round(v, 2)); exists(ar, v -> v > 2); forall(ar, v -> v > 0); aggregate(ar, 0, (total, v) -> total + v)
map('k', i)['k']; map_keys(map('k', i)); element_at(map('k', a), 'k') / 3; str_to_map('a:1,b:2')['b']; named_struct('k', a / b).k
struct(i, s); struct(a / b); struct(i + 1, j); named_struct('k', i + 1)
-- Long chains
w + w + w + w + w + w + w + w + w + w + w + w + w + w + w + w + w + w + w + w; a / b / b * b / 3 * b / 7 * b / b / b
x / y / y / y / y / y / y / y / y / y / y / y / y / y / y / y; round(round(round(x, 3), 2) * 3, 1)
-- JSON, bases, patterns from a column and far years
to_json(struct(w, e, f, cast(ts as timestamp_ntz), s, u, d, ar, binary(n))); to_json(array(a, null)); to_json(map('k', struct(r, i))); hash(r, a)
to_json(struct(a), map('ignoreNullFields', 'false')); hash(big); array_join(array(e, f), ',', '?'); array_join(array(ts), ',')
get_json_object('{"a": [1.50, {"b": null, "c": "1.50"}, 1e9]}', concat('$.', if(p, 'a', 'b'))); get_json_object(js, concat('$.b', '[0]')); get_json_object("{'a': 1}", '$.a')
conv(m, 10, 2); conv(n, 16, -10); conv(lmax, 10, -16); conv(s, 36, j); s rlike if(p, '^\\w+$', '\\d'); regexp_replace(s, if(p, '(\\w)', '(.)'), if(q, '$1x', '\\$'))
regexp_extract(u, concat('(\\w', '+)'), 1); regexp_extract_all(u, concat('(\\w', '+)'), 1); split(u, if(p, '\\W', ' ')); regexp_count(s, concat('\\', 'w'))
regexp_substr(s, concat('\\', 'w+')); regexp_instr(s, concat('\\', 'W')); split(n, if(p, '', '0'))
from_utc_timestamp(ts + interval 200 years, 'Europe/Paris'); to_utc_timestamp(ts + interval 7006 years, 'Australia/Sydney'); to_utc_timestamp(d, 'Asia/Tokyo')
convert_timezone('Europe/Paris', 'America/New_York', cast(ts + interval 131 years as timestamp_ntz)); from_utc_timestamp('2150-07-01', 'Europe/Paris')
format_string('%s EUR', a); format_string('%s', p); format_string('%10s|%d', r, i)
