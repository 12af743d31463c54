-- Spark raises for some row of each.
imax + 1; imax - 1; imax * 2; imax * imax; -imax; abs(imax); lmax + 1; lmax - 1; lmax * 2; -lmax; abs(lmax); lmax + imax
tmax + tmax; tmax * tmax; -tmax; abs(tmax); hmax + hmax; hmax * hmax; negative(imax); lmax div -1; 2147483647 + 1; round(imax, -1)
sum(lbig); sum(lbig) over (); sum(lbig) over (order by id); sum(dbig); sum(dbig) over (); avg(dbig); transform(ar, v -> v * 2147483647)
dmax + dmax; dmax - -dmax; dmax * 10; dmax * dmax; dmax / 0.1; dmax + 1; dmax + 0.5; big * big * big
i / z; a / z; x / z; i % z; a % z; x % z; i div z; pmod(i, z); x / (x * 0); a / (b - b)
cast(lmax as int); cast(imax as smallint); cast(hmax as tinyint); cast(g as int); cast(g as bigint); cast(e as int); cast(big as int)
cast(big as decimal(10,2)); cast(g as decimal(10,2)); cast(imax as decimal(5,0)); cast(m as int); cast(s as double); cast(k as date); cast(s as boolean)
ar[5]; element_at(ar, 5); element_at(ar, 0); make_date(2023, 2, 29); to_date('31/02/2024', 'dd/MM/yyyy'); to_date(k); s + 1; s = 1
