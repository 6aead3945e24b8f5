"""Vision-language models with random weights, small enough to train in a test."""

_LAYER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
_QWEN_MARKS = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]


def save_tiny_vlm(folder):
    import torch
    import transformers as t

    tokenizer = _tokenizer(["<pad>", "<end_of_utterance>", "<image>", "<fake_token_around_image>", "<global-img>"])
    template = _template("{{ m.role }}:\n\n", "<image>", "<end_of_utterance>", "assistant:\n\n")
    t.Idefics3Processor(t.Idefics3ImageProcessor(), tokenizer, chat_template=template).save_pretrained(folder)
    ids = {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    config = t.Idefics3Config(
        vision_config=_LAYER | {"image_size": 64, "patch_size": 16},
        text_config=_LAYER | ids | {"model_type": "llama", "vocab_size": len(tokenizer), "num_key_value_heads": 2},
        image_token_id=2,
        pad_token_id=0,
        scale_factor=2,
    )
    torch.manual_seed(0)
    t.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


def save_tiny_qwen(folder):
    """The default model's architecture."""
    import torch
    import transformers as t

    tokenizer = _tokenizer(["<pad>", "<|im_end|>"])
    text = _LAYER | {"vocab_size": 1024, "num_key_value_heads": 2, "head_dim": 16}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "deepstack_visual_indexes": [0]}
    tokenizer.add_tokens(_QWEN_MARKS, special_tokens=True)
    _, end, opens, closes, image, video = tokenizer.convert_tokens_to_ids(_QWEN_MARKS)
    picture = "<|vision_start|><|image_pad|><|vision_end|>"
    template = _template("<|im_start|>{{ m.role }}:\n\n", picture, "<|im_end|>", "<|im_start|>assistant:\n\n")
    images = t.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 32 * 32, "longest_edge": 4096 * 4096})
    t.Qwen3VLProcessor(images, tokenizer, t.Qwen3VLVideoProcessor(), chat_template=template).save_pretrained(folder)
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
    config = t.Qwen3VLConfig(
        text_config=text | {"rope_parameters": rope, "eos_token_id": end, "pad_token_id": tokenizer.pad_token_id},
        vision_config=vision | {"out_hidden_size": text["hidden_size"]},
        image_token_id=image,
        video_token_id=video,
        vision_start_token_id=opens,
        vision_end_token_id=closes,
    )
    torch.manual_seed(0)
    model = t.Qwen3VLForConditionalGeneration(config)
    model.generation_config.suppress_tokens = [image, video]  # a trained model never writes them
    model.save_pretrained(folder)
    return folder


def _tokenizer(special):
    import transformers as t
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    from tapgraph.generation.prompts import EDITS_SYSTEM
    from tapgraph.training.messages import system_prompt

    words = Tokenizer(models.BPE())
    words.pre_tokenizer, words.decoder = pre_tokenizers.ByteLevel(False, use_regex=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=900,
        special_tokens=special,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    words.train_from_iterator([system_prompt("mobile"), EDITS_SYSTEM], trainer)
    return t.PreTrainedTokenizerFast(tokenizer_object=words, pad_token=special[0], eos_token=special[1])


def _template(opening, picture, closing, answering):
    parts = "{% for p in m.content %}{{ p.text if p.type == 'text' else '" + picture + "' }}{% endfor %}"
    messages = "{% for m in messages %}" + opening + parts + closing + "{% endfor %}"
    return messages + "{% if add_generation_prompt %}" + answering + "{% endif %}"
