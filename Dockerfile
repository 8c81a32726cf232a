# docker build --target flagfall --tag flagfall .
#
# docs/fleet/deploying.md describes the targets: flagfall, flagfall-http, -osrm, -importer and -tests.
ARG BASE_IMAGE=debian:trixie-slim
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.9.0

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BASE_IMAGE} AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libstdc++6 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 flagfall \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/flagfall --no-create-home flagfall \
    && install --directory --owner 10001 --group 10001 \
        /var/lib/flagfall /var/lib/flagfall/maps /var/lib/flagfall/secrets /var/lib/flagfall/trails
COPY deploy/compose/http-ok.sh /usr/local/bin/http-ok

FROM base AS build
RUN apt-get update && apt-get install --yes --no-install-recommends git make && rm -rf /var/lib/apt/lists/*
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
# By themselves, so that a change to the source does not install the compiler again.
COPY toolchain/ toolchain/
RUN for part in main s2 protobuf-c maps osrm kafka rclone supervisor go node package; do toolchain/install.sh /src/.deps "$part" || exit; done
COPY . .
RUN make image-files

FROM build AS flagfall-tests
RUN make test-tools
USER 10001:10001
ENTRYPOINT ["/src/.deps/main/bin/python", "-m", "pytest", "-p", "no:cacheprovider"]

FROM base AS flagfall-osrm
COPY --from=build /src/.deps/osrm/osrm/bin/osrm-extract /src/.deps/osrm/osrm/bin/osrm-partition \
    /src/.deps/osrm/osrm/bin/osrm-customize /src/.deps/osrm/osrm/bin/osrm-routed /usr/local/bin/
COPY --from=build /src/.deps/osrm/osrm/share/profiles /opt/osrm/profiles
COPY deploy/local/taxi.lua /opt/osrm/profiles/
COPY --from=build /src/.deps/osrm/*.dist-info/licenses /opt/osrm/licences
COPY --from=build /src/build/package/city.osm /opt/osrm/
COPY deploy/compose/serve-map.sh /usr/local/bin/serve-map
USER 10001:10001
WORKDIR /var/lib/flagfall/maps
EXPOSE 5000
CMD ["serve-map"]

FROM base AS flagfall-http
COPY --from=build /src/build/package/http /opt/flagfall
ENV PATH=/opt/flagfall/bin:$PATH
USER 10001:10001
EXPOSE 8080 9901
# It also needs a certificate, or FLAGFALL_TLS_ENDS_IN_FRONT=true.
CMD ["flagfall-http", "--listen=0.0.0.0:8080", "--metrics-listen=0.0.0.0:9901"]

FROM base AS flagfall-importer
COPY --from=build /src/build/package/importer /opt/flagfall
COPY --from=build /src/build/package/city.osm /opt/osrm/
COPY deploy/compose/import-served-map.sh /usr/local/bin/import-served-map
ENV PATH=/opt/flagfall/bin:$PATH
ENV XDG_CACHE_HOME=/tmp
USER 10001:10001
CMD ["flagfall", "import-map", "--help"]

# Last, so that it is the default.
FROM base AS flagfall
COPY --from=build /src/build/package/services /opt/flagfall
COPY deploy/compose/make-secrets.sh /usr/local/bin/make-secrets
ENV PATH=/opt/flagfall/bin:$PATH
USER 10001:10001
WORKDIR /var/lib/flagfall
CMD ["flagfall", "--help"]
