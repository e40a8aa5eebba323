# shellcheck shell=bash
eval "$(vexform completion bash)"
