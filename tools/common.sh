# shellcheck shell=bash
# Shared by the scripts in this folder, which run at the repository's root.

# Installs those of the given Debian or Ubuntu packages that are missing.
need_packages() {
  local package missing=() root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_r() {
  need_packages r-base-dev r-cran-rcpp r-cran-rcpparmadillo r-cran-matrix libopenblas-dev
  Rscript -e 'if (getRversion() < "4.2") stop("gpumat needs R 4.2 or later, which Debian has from",
    " 12 and Ubuntu from 24.04; for earlier ones see https://cran.r-project.org/bin/linux/")'
}

# Builds gpumat into .build/, leaving the user's own R library alone, and points R at it.
install_gpumat() {
  export R_LIBS=$PWD/.build/library${R_LIBS:+:$R_LIBS}
  mkdir -p .build/library
  echo "Building gpumat; the log is in .build/install.log"
  if ! MAKEFLAGS=${MAKEFLAGS:--j$(nproc)} R CMD INSTALL -l .build/library . >.build/install.log 2>&1; then
    tail -n 40 .build/install.log
    return 1
  fi
  grep '^gpumat: ' .build/install.log
}
