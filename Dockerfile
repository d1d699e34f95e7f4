# The official postgres image with the extension's files and objectid-migrate added. See docs/install.md.

ARG PG_MAJOR=18
ARG POSTGRES_IMAGE=postgres:${PG_MAJOR}
ARG RUST_IMAGE=rust:1.95-slim

FROM ${RUST_IMAGE} AS rust

# Built on the server's own image, so that the headers and the C library are the ones it runs with.
FROM ${POSTGRES_IMAGE} AS build
ARG PG_MAJOR
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
# pgrx passes its bindings through rustfmt, which the Rust image lacks. They compile unformatted.
ENV CARGO_HOME=/usr/local/cargo \
    RUSTUP_HOME=/usr/local/rustup \
    RUSTFMT=true \
    PATH=/usr/local/cargo/bin:${PATH} \
    PG_CONFIG=/usr/lib/postgresql/${PG_MAJOR}/bin/pg_config
WORKDIR /objectid
COPY tools/need tools/
RUN tools/need build migrate
COPY . .
RUN make install migrate DESTDIR=/staged && \
    install -D --strip build/objectid-migrate /staged/usr/local/bin/objectid-migrate

FROM ${POSTGRES_IMAGE}
COPY --from=build /staged/ /
