# What the report's methods can cite: the words in the text, and the reference.
Banavar et al., 2024: >-
  Banavar et al. (2024). A response time model of the three-choice Mnemonic Similarity Task
  provides stable, mechanistically interpretable individual-difference measures.
Benjamini & Hochberg, 1995: >-
  Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical and
  powerful approach to multiple testing. Journal of the Royal Statistical Society B, 57, 289–300.
Brown & Heathcote, 2008: >-
  Brown, S. D., & Heathcote, A. (2008). The simplest complete model of choice response time: Linear
  ballistic accumulation. Cognitive Psychology, 57, 153–178. doi:10.1016/j.cogpsych.2007.12.002
Carpenter et al., 2017: >-
  Carpenter, B., Gelman, A., Hoffman, M. D., et al. (2017). Stan: A probabilistic programming
  language. Journal of Statistical Software, 76(1), 1–32. doi:10.18637/jss.v076.i01
Holm, 1979: >-
  Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
  Statistics, 6, 65–70.
Huynh & Feldt, 1976: >-
  Huynh, H., & Feldt, L. S. (1976). Estimation of the Box correction for degrees of freedom from
  sample data in randomized block and split-plot designs. Journal of Educational Statistics, 1,
  69–82. doi:10.3102/10769986001001069
Kallioinen et al., 2024: >-
  Kallioinen, N., Paananen, T., Bürkner, P.-C., & Vehtari, A. (2024). Detecting and diagnosing prior
  and likelihood sensitivity with power-scaling. Statistics and Computing, 34, 57.
  doi:10.1007/s11222-023-10366-5
Kellen & Klauer, 2011: >-
  Kellen, D., & Klauer, K. C. (2011). Evaluating models of recognition memory using first- and
  second-choice responses. Journal of Mathematical Psychology, 55, 251–266.
  doi:10.1016/j.jmp.2010.11.004
Lewandowski et al., 2009: >-
  Lewandowski, D., Kurowicka, D., & Joe, H. (2009). Generating random correlation matrices based on
  vines and extended onion method. Journal of Multivariate Analysis, 100, 1989–2001.
  doi:10.1016/j.jmva.2009.04.008
McGraw & Wong, 1996: >-
  McGraw, K. O., & Wong, S. P. (1996). Forming inferences about some intraclass correlation
  coefficients. Psychological Methods, 1, 30–46. doi:10.1037/1082-989X.1.1.30
Mölder et al., 2021: >-
  Mölder, F., Jablonski, K. P., Letcher, B., et al. (2021). Sustainable data analysis with
  Snakemake. F1000Research, 10, 33. doi:10.12688/f1000research.29032.2
Myung et al., 2006: >-
  Myung, J. I., Navarro, D. J., & Pitt, M. A. (2006). Model selection by normalized maximum
  likelihood. Journal of Mathematical Psychology, 50, 167–179.
Pustejovsky & Tipton, 2018: >-
  Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance
  estimation and hypothesis testing in fixed effects models. Journal of Business & Economic
  Statistics, 36, 672–683. doi:10.1080/07350015.2016.1247004
Shapley, 1953: >-
  Shapley, L. S. (1953). A value for n-person games. In H. W. Kuhn & A. W. Tucker (Eds.),
  Contributions to the theory of games II (pp. 307–317). Princeton University Press.
Vehtari et al., 2017: >-
  Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using
  leave-one-out cross-validation and WAIC. Statistics and Computing, 27, 1413–1432.
  doi:10.1007/s11222-016-9696-4
Vehtari et al., 2021: >-
  Vehtari, A., et al. (2021). Rank-normalization, folding, and localization: An improved R-hat for
  assessing convergence of MCMC. Bayesian Analysis, 16, 667–718. doi:10.1214/20-BA1221
Williams, 1959: >-
  Williams, E. J. (1959). The comparison of regression variables. Journal of the Royal Statistical
  Society B, 21, 396–399.
