# One image for servers and workers. From the top of the source tree:
#   docker build --file deploy/Dockerfile --tag wavegate .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/environment deploy/install-packages deploy/packages.txt deploy/
RUN deploy/install-packages build
COPY . .
RUN cmake --preset default -DBUILD_TESTING=OFF \
 && cmake --build build --parallel "$(nproc)" \
 && cmake --install build --strip \
 && deploy/runtime-packages /usr/local/bin/wavegate* >/runtime-packages

FROM debian:12-slim
COPY --from=build /runtime-packages /tmp/
RUN apt-get update \
 && xargs apt-get install --yes --no-install-recommends ca-certificates </tmp/runtime-packages \
 && rm -r /var/lib/apt/lists/* /tmp/runtime-packages \
 && useradd --uid 10001 --create-home --home-dir /data wavegate
COPY --from=build /usr/local/bin/wavegate* /usr/local/bin/
COPY --from=build /usr/local/lib/wavegate /usr/local/lib/wavegate
USER 10001
ENV WAVEGATE_DATA=/data
EXPOSE 8470 8471
ENTRYPOINT ["wavegate"]
# The image holds no PostgreSQL: set WAVEGATE_DATABASE. Give --tls-cert, or set WAVEGATE_BEHIND_TLS_PROXY=1.
CMD ["serve", "--http", "0.0.0.0:8470", "--grpc", "0.0.0.0:8471"]
