# Installs the .deb in dist/. Get it from a release, or build it with `scripts/package linux`. See docs/install.md.
FROM debian:13-slim
ARG TARGETARCH
COPY dist/fluister_*_${TARGETARCH}.deb /tmp/
RUN apt-get update \
 && apt-get install --yes --no-install-recommends /tmp/fluister_*.deb mesa-vulkan-drivers \
 && rm -rf /tmp/fluister_*.deb /var/lib/apt/lists/* \
 && install --directory --mode 1777 /cache /data
ENV HF_HOME=/cache/huggingface FLUISTER_CACHE=/cache/fluister XDG_CACHE_HOME=/cache XDG_DATA_HOME=/data
VOLUME /cache /data
WORKDIR /work
ENTRYPOINT ["fluister"]
