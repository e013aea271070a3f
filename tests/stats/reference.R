# Writes reference.json: synthetic samples, and R's statistics of them.
# Run from this directory with `Rscript reference.R`; it needs jsonlite, irr and psych.
set.seed(2024)
options(warn = -1)

# Integers, so that R's ties are exact. A small `scale` makes many ties, and a large one none.
draw_sample <- function(n, scale, slope = 0.6, shift = 0.3) {
  x <- rnorm(n)
  list(x = round(scale * x), y = round(scale * (shift + slope * x + rnorm(n))))
}
samples <- list(
  tiny = draw_sample(4, 1e6), small = draw_sample(12, 1e6), last_exact = draw_sample(49, 1e6),
  first_asymptotic = draw_sample(50, 1e6), large = draw_sample(233, 1e6), tiny_ties = draw_sample(6, 2),
  ties = draw_sample(34, 3), heavy_ties = draw_sample(80, 1), opposed = draw_sample(20, 10, slope = -0.8),
  shifted = draw_sample(30, 100, slope = 2, shift = 3), one_zero = draw_sample(15, 1e6)
)
samples$one_zero$y[1] <- samples$one_zero$x[1]

compute_statistics <- function(s) {
  kendall <- cor.test(s$x, s$y, method = "kendall")
  rank_sum <- wilcox.test(s$x, s$y[-1])
  signed_rank <- wilcox.test(s$x, s$y, paired = TRUE)
  ratings <- cbind(s$x, s$y)
  icc <- list()
  for (type in c("consistency", "agreement")) {
    fit <- irr::icc(ratings, "twoway", type)
    icc[paste0("icc_", type, c("", "_lower", "_upper"))] <- c(fit$value, fit$lbound, fit$ubound)
  }
  # A second package must agree before its values are stored.
  psych_icc <- psych::ICC(ratings, lmer = FALSE)$results[c(3, 2), c("ICC", "lower bound", "upper bound")]
  stopifnot(all.equal(unname(unlist(icc)), c(t(psych_icc))))
  c(s, list(
    kendall = list(tau = unname(kendall$estimate), p = kendall$p.value),
    rank_sum = list(w_x = unname(rank_sum$statistic), p = rank_sum$p.value),
    signed_rank = list(v = unname(signed_rank$statistic), p = signed_rank$p.value),
    spread = list(median = median(s$x), q1 = unname(quantile(s$x, 0.25)), iqr = IQR(s$x)),
    icc = icc
  ))
}

p <- c(0.011, 0.2, NA, 0.0004, 0.011, 0.04, 0.9, 0.35)

# The start bound correlates negatively with LDI, so the signed and absolute differences differ.
draw_participants <- function(n, slope) {
  ldi <- round(10 * rnorm(n))
  data.frame(
    ldi, drift_old = round(slope * ldi + 10 * rnorm(n)), start_old = round(10 * rnorm(n) - ldi)
  )
}
bootstrap_taus <- function(d) replicate(40000, {
  rows <- d[sample(nrow(d), replace = TRUE), ]
  c(cor(rows$ldi, rows[-1], method = "kendall"))
})
younger <- draw_participants(40, 0.9)
older <- draw_participants(30, 0.1)
a <- bootstrap_taus(younger)
b <- bootstrap_taus(older)
compute_interval <- function(values) unname(quantile(values, c(0.025, 0.975)))

jsonlite::write_json(list(
  version = R.version.string,
  samples = lapply(samples, compute_statistics),
  holm = list(p = p, adjusted = p.adjust(p, "holm")),
  bootstrap = list(
    younger = as.list(younger), older = as.list(older),
    signed = compute_interval(a[1, ] - a[2, ]), absolute = compute_interval(abs(a[1, ]) - abs(a[2, ])),
    between = compute_interval(a[1, ] - b[1, ])
  )
), "reference.json", auto_unbox = TRUE, digits = NA, na = "null")
