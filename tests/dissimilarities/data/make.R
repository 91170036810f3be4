# Simulates three small tables, and writes what vegan and cluster make of them: Rscript make.R
library(vegan)
set.seed(1)
sites <- 10
place <- seq(0, 1, length.out = sites)
counts <- sapply(seq(0, 1, length.out = 14), function(peak) {
  rpois(sites, rlnorm(1, 2.5, 0.7) * exp(-(place - peak)^2 / 0.03))
})
dimnames(counts) <- list(paste0("s", 1:sites), paste0("sp", 1:14))
gaps <- counts
gaps[cbind(c(1, 2, 2, 5, 9), c(2, 2, 11, 7, 13))] <- NA
mixed <- data.frame(
  depth = round(rlnorm(sites), 2),
  soil = factor(sample(c("clay", "peat", "sand"), sites, TRUE)),
  grazing = sample(0:3, sites, TRUE),
  shade = factor(sample(c("full", "open"), sites, TRUE)),
  row.names = rownames(counts)
)
mixed$depth[3] <- NA
mixed$soil[7] <- NA
for (name in c("counts", "gaps", "mixed")) {
  write.csv(data.frame(site = rownames(counts), get(name)), paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}

bray <- vegdist(counts)
corrected <- function(add) wcmdscale(bray, eig = TRUE, add = add)
# Each name is the arguments of `mdscli distances`.
distances <- list(
  "counts.csv --metric braycurtis" = bray,
  "counts.csv --metric ruzicka" = vegdist(counts, "jaccard"),
  "counts.csv --metric jaccard" = vegdist(counts, "jaccard", binary = TRUE),
  "counts.csv --metric hellinger" = vegdist(counts, "hellinger"),
  "counts.csv --metric chord" = vegdist(counts, "chord"),
  "counts.csv --metric chisquare" = vegdist(counts, "chisq"),
  "counts.csv --metric aitchison" = vegdist(counts, "aitchison", pseudocount = 1),
  "counts.csv --metric kulczynski" = vegdist(counts, "kulczynski"),
  "counts.csv --metric horn" = vegdist(counts, "horn"),
  "counts.csv --metric gower" = vegdist(counts, "gower"),
  "counts.csv --metric manhattan" = vegdist(counts, "manhattan"),
  "counts.csv --metric bray --standardize total" = vegdist(decostand(counts, "total")),
  "counts.csv --metric bray --standardize max" = vegdist(decostand(counts, "max")),
  "counts.csv --metric bray --standardize root4" = vegdist(counts^0.25),
  "counts.csv --metric bray --standardize log1p" = vegdist(log1p(counts)),
  "counts.csv --metric bray --standardize presence" = vegdist(counts, binary = TRUE),
  "counts.csv --metric bray --standardize sqrt,wisconsin" = vegdist(wisconsin(sqrt(counts))),
  "counts.csv --metric bray --standardize wisconsin,sqrt" = vegdist(sqrt(wisconsin(counts))),
  "counts.csv --standardize zscore" = dist(decostand(counts, "standardize")),
  "counts.csv --metric bray --stepacross" = stepacross(bray, path = "shortest", toolong = 1, trace = FALSE),
  "counts.csv --metric bray --correction lingoes" = sqrt(bray^2 + 2 * corrected("lingoes")$ac),
  "counts.csv --metric bray --correction cailliez" = bray + corrected("cailliez")$ac,
  "gaps.csv --metric braycurtis" = vegdist(gaps, na.rm = TRUE),
  "gaps.csv --metric ruzicka" = vegdist(gaps, "jaccard", na.rm = TRUE),
  "gaps.csv --metric kulczynski" = vegdist(gaps, "kulczynski", na.rm = TRUE),
  "gaps.csv --metric horn" = vegdist(gaps, "horn", na.rm = TRUE),
  "gaps.csv --metric gower" = vegdist(gaps, "gower", na.rm = TRUE),
  "gaps.csv --metric bray --standardize total" = vegdist(decostand(gaps, "total", na.rm = TRUE), na.rm = TRUE),
  "gaps.csv --metric euclidean" = dist(gaps),
  "gaps.csv --metric manhattan" = dist(gaps, "manhattan"),
  "gaps.csv --metric correlation" = as.dist(1 - cor(t(gaps), use = "pairwise.complete.obs")),
  "gaps.csv --standardize zscore" = dist(scale(gaps)),
  "mixed.csv --metric gower" = cluster::daisy(mixed, "gower"),
  "mixed.csv --metric gower --columns shade,soil" = cluster::daisy(mixed[c("soil", "shade")], "gower")
)
eigenvalues <- list(none = corrected(FALSE)$eig, lingoes = corrected("lingoes")$eig, cailliez = corrected("cailliez")$eig)

write_cases <- function(cases, file) {
  values <- sapply(cases, function(case) paste(signif(as.vector(case), 13), collapse = " "))
  writeLines(paste(names(cases), values, sep = "\t"), file)
}
write_cases(distances, "distances.tsv")
write_cases(eigenvalues, "eigenvalues.tsv")
