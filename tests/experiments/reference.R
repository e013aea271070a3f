# Writes reference.json: simulated scores, with what lm, emmeans and clubSandwich make of them.
# Run in this directory: Rscript reference.R
library(emmeans)
library(clubSandwich)
options(contrasts = c("contr.sum", "contr.poly"))
set.seed(1)

simulate_scores <- function(sizes, level_count, missing_share = 0) {
  group <- rep(seq_along(sizes), sizes)
  d <- expand.grid(w = seq_len(level_count), participant = seq_along(group))
  g <- group[d$participant]
  d$age <- round(rnorm(length(group), 40, 10))[d$participant]
  d$y <- round(g * (rnorm(length(group))[d$participant] + d$w * rnorm(nrow(d))) + d$w * g / 3 + d$age / 20, 3)
  d <- transform(d, g = factor(g), w = factor(w))
  d[runif(nrow(d)) >= missing_share, ]
}

analyze_scores <- function(d, formula) {
  centered <- transform(d, age = age - mean(age[!duplicated(participant)]))
  fit <- lm(as.formula(paste("y", formula)), centered)
  V <- vcovCR(fit, cluster = d$participant, type = "CR2")
  labels <- attr(terms(fit), "term.labels")
  tests <- lapply(seq_along(labels), function(i) {
    r <- Wald_test(fit, constrain_zero(which(fit$assign == i)), vcov = V, test = "HTZ")
    data.frame(term = labels[i], statistic = r$Fstat, df_numerator = r$df_num, df_denominator = r$df_denom, p = r$p_val)
  })
  tabulate_grid <- function(grid, sign = 1) {
    L <- sign * grid@linfct
    rownames(L) <- seq_len(nrow(L))
    r <- linear_contrast(fit, V, L, test = "Satterthwaite")
    data.frame(estimate = sign * summary(grid)[[attr(summary(grid), "estName")]], se = r$SE, df = r$df, lower = r$CI_L, upper = r$CI_U)
  }
  factors <- intersect(c("g", "w"), all.vars(formula(fit)))
  create_grid <- function(names, ...) suppressMessages(emmeans(fit, names, at = list(age = 0), data = centered, ...))
  means <- lapply(unique(c(list(rev(factors)), as.list(factors))), function(names) tabulate_grid(create_grid(names)))
  contrasts <- list()
  for (name in factors) for (by in c(list(NULL), as.list(setdiff(factors, name)))) {
    grid <- create_grid(name, by = by)
    edf <- length(unique(d$participant)) - sum(!grepl("w", names(coef(fit))))
    sizes <- summary(eff_size(grid, sigma(fit), edf))
    contrasts <- c(contrasts, list(cbind(tabulate_grid(pairs(grid), -1), effect_size = -sizes$effect.size)))
  }
  slopes <- if (grepl("age", formula)) {
    rbind(tabulate_grid(emtrends(fit, ~1, "age", data = centered)), tabulate_grid(emtrends(fit, ~g, "age", data = centered)))
  }
  list(formula = formula, data = d, terms = do.call(rbind, tests), means = do.call(rbind, means),
       contrasts = do.call(rbind, contrasts), slopes = slopes)
}

cases <- list(
  between = analyze_scores(simulate_scores(c(8, 8, 8), 1), "~ g"),
  within = analyze_scores(simulate_scores(10, 4), "~ w"),
  mixed = analyze_scores(simulate_scores(c(8, 8), 3), "~ g * w"),
  unbalanced = analyze_scores(simulate_scores(c(5, 8, 12), 3), "~ g * w"),
  missing_cells = analyze_scores(simulate_scores(c(8, 11), 3, 0.2), "~ g * w"),
  covariate = analyze_scores(simulate_scores(c(9, 12), 2, 0.1), "~ g * w + g * age")
)
strata <- summary(aov(y ~ g * w + Error(factor(participant) / w), cases$mixed$data))
squares <- lapply(strata, function(stratum) stratum[[1]][["Sum Sq"]])
cases$mixed$eta_squared <- unname(unlist(lapply(squares, function(s) head(s, -1) / (head(s, -1) + tail(s, 1)))))
cases$mixed$anova_f <- unname(unlist(lapply(strata, function(stratum) head(stratum[[1]][["F value"]], -1))))
wide <- t(matrix(cases$within$data$y, 4))
cases$within$huynh_feldt_p <- anova(lm(wide ~ 1), X = ~1, test = "Spherical")[["H-F Pr"]][1]
jsonlite::write_json(cases, "reference.json", dataframe = "columns", digits = I(11), auto_unbox = TRUE, null = "null")
