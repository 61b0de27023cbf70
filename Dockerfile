# See docs/install.md for how to run it: a server that other machines can reach needs a token and a certificate.
FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/packages/build.txt scripts/packages/
RUN apt-get update \
    && grep -v '^#' scripts/packages/build.txt | xargs apt-get install -y --no-install-recommends dpkg-dev file nodejs npm
COPY . .
RUN cmake --preset release && cmake --build --preset release --target etwlens && cd build && cpack

FROM debian:12-slim
COPY --from=build /source/build/etwlens_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/etwlens_*.deb \
    && rm -rf /var/lib/apt/lists /tmp/etwlens_*.deb \
    && printf '%s\n' 'data-dir = /var/lib/etwlens' 'listen = 0.0.0.0:8642' 'tls-cert = /var/lib/etwlens/cert.pem' \
        'tls-key = /var/lib/etwlens/key.pem' >/etc/etwlens/etwlens.conf
USER etwlens
VOLUME /var/lib/etwlens
EXPOSE 8642
ENTRYPOINT ["etwlens"]
CMD ["serve", "--config", "/etc/etwlens/etwlens.conf"]
