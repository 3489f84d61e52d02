ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -o /baton \
      -ldflags "-s -w -X github.com/baton/baton/cmd/baton/cli.version=${VERSION}" ./cmd/baton \
 && mkdir -p /writable/data /writable/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /baton /usr/local/bin/baton
COPY --from=build --chown=65532:65532 /writable/ /
ENV PATH=/usr/local/bin BATON_CONFIG=/data/baton.yaml
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8080 2775 8081
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["baton", "health"]
ENTRYPOINT ["baton"]
CMD ["serve", "--init", "--init-host", "0.0.0.0"]
