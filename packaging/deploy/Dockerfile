# From the repository's root, after `./run packages`:
#   docker build -f packaging/deploy/Dockerfile -t vexform build/packages
# The base must be the system that built the package. A GPU needs only the host's driver: docker run --gpus all.
FROM debian:12-slim

COPY vexform_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/vexform_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/vexform_*.deb

ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65532:65532
EXPOSE 50051

# It does not start on this address without TLS and a token, or --insecure.
ENV VEXFORM_SERVER_LISTEN=0.0.0.0:50051
ENTRYPOINT ["vexform-server"]
