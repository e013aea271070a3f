# Writes rtdists.csv: LBA densities from the R package rtdists (0.11-5), for an answer within 10 s.
library(rtdists)
set.seed(1)
rows <- do.call(rbind, lapply(1:14, function(case) {
  n <- if (case <= 8) 3 else 2 # accumulators
  v <- round(rnorm(n, 1, 1.5), 2)
  b <- round(runif(1, 0.8, 3), 2)
  A <- round(b * runif(n, 0.05, 0.9), 2)
  t0 <- round(runif(1, 0.1, 0.5), 2)
  rt <- rep(t0 + c(0.35, 0.7, 1.5, 4), n)
  response <- rep(1:n, each = 4)
  shared <- list(b = b, t0 = t0, args.dist = list(posdrift = FALSE), silent = TRUE)
  joint <- do.call(dLBA, c(list(rt, response, A = as.list(A), mean_v = v, sd_v = rep(1, n)), shared))
  finished <- sapply(1:n, function(j) plba_norm(10, A[j], b, t0, v[j], 1, posdrift = FALSE))
  data.frame(case, v1 = v[1], v2 = v[2], v3 = v[3], a1 = A[1], a2 = A[2], a3 = A[3], b, t0,
             response, rt, density = joint / (1 - prod(1 - finished)))
}))
write.csv(rows, "rtdists.csv", row.names = FALSE)
