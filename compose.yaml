# Neo4j, and with `--profile model` a vLLM server too. Both listen on this machine only.
#   NEO4J_PASSWORD=... docker compose --profile model up
#   export TAPGRAPH_GRAPH=bolt://localhost:7687 TAPGRAPH_ENDPOINT=localhost:8000
services:
  neo4j:
    image: neo4j:2026.10-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_memory_heap_max__size: 2g
    ports: ["127.0.0.1:7687:7687", "127.0.0.1:7474:7474"]
    volumes: ["neo4j:/data"]

  vllm:
    profiles: [model]
    image: vllm/vllm-openai:latest
    command: ["Qwen/Qwen3-VL-8B-Instruct", "--max-model-len", "32768", "--limit-mm-per-prompt", '{"video":0}']
    ipc: host
    gpus: all
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["models:/root/.cache/huggingface"]

volumes:
  neo4j:
  models:
