"""A real Qwen-Image-Edit pipeline with a few random weights. It edits any picture into noise."""


def save_tiny_editor(folder, painter):
    """`painter` is the folder of a tiny text-to-image pipeline, which lends its transformer and its text encoder."""
    import diffusers
    import tokenizers
    import transformers

    parts = diffusers.DiffusionPipeline.from_pretrained(painter).components
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {token: number for number, token in enumerate([*letters, "<|endoftext|>"])}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[])
    marks = {
        "image_token_id": "<|image_pad|>",
        "video_token_id": "<|video_pad|>",
        "vision_start_token_id": "<|vision_start|>",
    }
    tokenizer.add_tokens(list(marks.values()), special_tokens=True)
    parts["text_encoder"].resize_token_embeddings(len(tokenizer), mean_resizing=False)
    parts["text_encoder"].config.update({name: tokenizer.convert_tokens_to_ids(mark) for name, mark in marks.items()})
    images = transformers.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 112 * 112})
    processor = transformers.Qwen2VLProcessor(images, tokenizer, transformers.Qwen2VLVideoProcessor())
    # The pipeline encodes each picture at a million pixels, which only a VAE that shrinks it a lot does quickly.
    vae = diffusers.AutoencoderKLQwenImage(
        base_dim=2,
        z_dim=4,
        dim_mult=[1, 1, 1, 1, 2],
        num_res_blocks=1,
        temperal_downsample=[False] * 4,
        latents_mean=[0.0] * 4,
        latents_std=[1.0] * 4,
    )
    own = {"vae": vae, "tokenizer": tokenizer, "processor": processor}
    diffusers.QwenImageEditPipeline(**parts | own).save_pretrained(folder)
    return folder
