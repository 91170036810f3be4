# Simulates a small survey, and writes vegan's results for it. Run `Rscript make.R` in this folder.
# The committed files are from vegan 2.6-4.
library(vegan)
set.seed(1)
PERMUTATIONS <- 19999
size <- 30
save <- function(table, name) write.csv(table, name, row.names = FALSE, quote = FALSE)

# The effects are weak, so that no p is at its floor. Blocks differ strongly, so that strata matter.
sites <- data.frame(
  id = paste0("s", 1:size),
  block = rep(c("north", "middle", "south"), c(12, 10, 8)),
  grazing = sample(rep(c("cows", "none", "sheep"), c(14, 9, 7))),
  burnt = sample(c("yes", "no"), size, replace = TRUE),
  slope = round(rnorm(size), 2),
  shade = round(runif(size), 2)
)
effects <- model.matrix(~ block + grazing + slope, sites) %*% (matrix(rnorm(6 * 12), 6) * c(1, 1, 1, .3, .3, .12))
counts <- matrix(rpois(size * 12, exp(0.5 + effects)), size, dimnames = list(NULL, paste0("sp", 1:12)))
sites$burnt[c(3, 17, 18)] <- NA
sites$shade[c(5, 17)] <- NA
standardized <- wisconsin(sqrt(counts))
distances <- vegdist(standardized)
points <- setNames(data.frame(round(cmdscale(distances, 3), 6)), c("x", "y", "z"))
save(data.frame(id = sites$id, counts), "counts.csv")
save(sites, "sites.csv")
save(data.frame(id = sites$id, points), "points.csv")

figures <- function(name, strata, centre) {
  known <- !is.na(sites[[name]])
  values <- sites[[name]][known]
  design <- if (strata == "block") how(blocks = factor(sites$block[known])) else how()
  orders <- shuffleSet(sum(known), PERMUTATIONS, design)
  fit <- envfit(points[known, ], data.frame(values), choices = 1:3, permutations = orders)
  if (is.numeric(values)) {
    found <- c(r2 = fit$vectors$r[[1]], p = fit$vectors$pvals, fit$vectors$arrows[1, ])
  } else {
    among <- as.dist(as.matrix(distances)[known, known])
    groups <- adonis2(among ~ values, permutations = orders)
    spread <- permutest(betadisper(among, values, type = centre), permutations = orders)$tab
    found <- c(
      r2 = fit$factors$r[[1]], p = fit$factors$pvals[[1]],
      permanova_f = groups$F[1], permanova_r2 = groups$R2[1], permanova_p = groups$`Pr(>F)`[1],
      dispersion_f = spread$F[1], dispersion_p = spread$`Pr(>F)`[1]
    )
  }
  data.frame(strata, centre, variable = name, figure = names(found), value = found)
}
variables <- c("grazing", "burnt", "slope", "shade")
save(do.call(rbind, c(lapply(variables, figures, "none", "centroid"), lapply(variables, figures, "block", "median"))), "tests.csv")
save(data.frame(wascores(points, standardized), expanded = wascores(points, standardized, expand = TRUE)), "species.csv")
