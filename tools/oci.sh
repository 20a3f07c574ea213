# shellcheck shell=bash
# Writes container images without a container engine.

# oci_image ARCHIVE ROOTFS CONFIG NAME…
# Packs ROOTFS as a one-layer OCI archive. CONFIG is the image's runtime configuration, as JSON.
# The same files give the same digest.
oci_image() {
  local archive=$1 rootfs=$2 config=$3 layout layer diff_id manifest
  shift 3
  layout=$(mktemp -d "$archive.XXXXXX")
  mkdir -p "$layout/blobs/sha256"

  # blob MEDIA-TYPE: stores standard input and prints its descriptor.
  blob() {
    local file digest
    file=$(mktemp "$layout/blob.XXXXXX")
    cat >"$file"
    digest=$(sha256sum "$file" | cut -d' ' -f1)
    jq -nc --arg type "application/vnd.oci.image.$1" --arg digest "sha256:$digest" \
      --argjson size "$(stat -c %s "$file")" '{mediaType: $type, $digest, $size}'
    chmod 644 "$file"
    mv "$file" "$layout/blobs/sha256/$digest"
  }
  pack() { tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a+rX "$@"; }

  pack -C "$rootfs" -f "$layout/layer" .
  diff_id=sha256:$(sha256sum "$layout/layer" | cut -d' ' -f1)
  layer=$(gzip --fast --no-name <"$layout/layer" | blob layer.v1.tar+gzip)
  config=$(jq -nc --argjson config "$config" --arg diff "$diff_id" \
    '{architecture: "amd64", os: "linux", $config, rootfs: {type: "layers", diff_ids: [$diff]}}' |
    blob config.v1+json)
  manifest=$(jq -nc --argjson config "$config" --argjson layer "$layer" \
    '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: [$layer]}' |
    blob manifest.v1+json)
  jq -nc --argjson manifest "$manifest" '{schemaVersion: 2, manifests: [$ARGS.positional[] | $manifest + {
      annotations: {"io.containerd.image.name": ., "org.opencontainers.image.ref.name": (split(":") | last)}
    }]}' --args "$@" >"$layout/index.json"
  echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"
  pack -C "$layout" -f "$layout/archive" blobs index.json oci-layout
  mv "$layout/archive" "$archive"
  rm -rf "$layout"
}
