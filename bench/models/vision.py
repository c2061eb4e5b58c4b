"""Image classifiers. ResNet-50 v1 names its weights as torchvision and timm do, so theirs load."""

# mypy: allow-subclassing-any, allow-untyped-decorators

from collections.abc import Callable

import torch
from torch import Tensor, nn

CLASSES = 1000
# Blocks and inner width.
RESNET50_STAGES = [(3, 64), (4, 128), (6, 256), (3, 512)]
# Expansion, width, blocks and stride.
MOBILENET_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
VGG16_STAGES = [(2, 64), (2, 128), (3, 256), (3, 512), (3, 512)]


def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)


def branch_norm(width: int) -> nn.BatchNorm2d:
    """For the end of a residual branch, which training leaves small beside the shortcut."""
    norm = nn.BatchNorm2d(width)
    nn.init.constant_(norm.weight, 0.3)
    return norm


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv(inputs, width, 1), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = conv(width, width, 3, stride), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = conv(width, 4 * width, 1), branch_norm(4 * width)
        self.downsample = nn.Sequential()
        if inputs != 4 * width:
            self.downsample.extend([conv(inputs, 4 * width, 1, stride), nn.BatchNorm2d(4 * width)])

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn1(self.conv1(x)).relu_()
        y = self.bn2(self.conv2(y)).relu_()
        return (self.bn3(self.conv3(y)) + self.downsample(x)).relu_()


class PreActivation(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(inputs)
        self.conv1, self.bn1 = conv(inputs, width, 1), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = conv(width, width, 3, stride), nn.BatchNorm2d(width)
        self.conv3 = conv(width, 4 * width, 1)
        self.downsample = conv(inputs, 4 * width, 1, stride) if inputs != 4 * width else None

    def forward(self, x: Tensor) -> Tensor:
        active = self.norm(x).relu_()
        y = self.bn1(self.conv1(active)).relu_()
        y = self.conv3(self.bn2(self.conv2(y)).relu_())
        return y + (x if self.downsample is None else self.downsample(active))


def resnet50(block: Callable[[int, int, int], nn.Module]) -> nn.Sequential:
    network = nn.Sequential()
    if block is PreActivation:
        network.add_module("input_norm", nn.BatchNorm2d(3))
    network.add_module("conv1", conv(3, 64, 7, 2))
    network.add_module("bn1", nn.BatchNorm2d(64))
    network.add_module("relu", nn.ReLU(inplace=True))
    network.add_module("maxpool", nn.MaxPool2d(3, 2, 1))
    inputs = 64
    for number, (count, width) in enumerate(RESNET50_STAGES, 1):
        blocks = [block(inputs, width, 1 if number == 1 else 2)]
        inputs = 4 * width
        blocks += [block(inputs, width, 1) for _ in range(count - 1)]
        network.add_module(f"layer{number}", nn.Sequential(*blocks))
    if block is PreActivation:
        network.add_module("last", nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(inplace=True)))
    network.add_module("pool", nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()))
    network.add_module("fc", nn.Linear(inputs, CLASSES))
    return network


def unit(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, outputs, size, stride, groups), nn.BatchNorm2d(outputs), nn.ReLU6(inplace=True)
    )


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.residual = stride == 1 and inputs == outputs
        self.body = nn.Sequential(
            *([unit(inputs, wide, 1)] if expansion > 1 else []),
            unit(wide, wide, 3, stride, groups=wide),
            conv(wide, outputs, 1),
            branch_norm(outputs) if self.residual else nn.BatchNorm2d(outputs),
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.body(x)
        return x + y if self.residual else y


def mobilenet_v2() -> nn.Sequential:
    network, inputs = nn.Sequential(unit(3, 32, 3, 2)), 32
    for expansion, width, count, stride in MOBILENET_STAGES:
        for index in range(count):
            network.append(InvertedResidual(inputs, width, 1 if index else stride, expansion))
            inputs = width
    head = [unit(inputs, 1280, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(1280, CLASSES)]
    return network.extend(head)


def vgg16() -> nn.Sequential:
    network, inputs = nn.Sequential(), 3
    for count, width in VGG16_STAGES:
        for _ in range(count):
            network.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)])
            inputs = width
        network.append(nn.MaxPool2d(2))
    network.extend([nn.Flatten(), nn.Linear(inputs * 7 * 7, 4096), nn.ReLU(), nn.Dropout()])
    return network.extend(
        [nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout(), nn.Linear(4096, CLASSES)]
    )


@torch.no_grad()
def as_if_trained(network: nn.Module) -> nn.Module:
    """Random weights, with batch norms that hold the real statistics of what reaches them."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
        elif isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.mul_(torch.empty_like(layer.weight).uniform_(0.7, 1.3))
            # With half of all units off, a deep random network magnifies every rounding.
            layer.bias.normal_(1.0, 0.3).mul_(layer.weight)
    network.train()(torch.randn(2, 3, 224, 224))
    return network.eval()


def fold_batch_norms(network: nn.Module) -> None:
    """Folds each into the convolution that is registered just before it, which is what feeds it."""
    for parent in list(network.modules()):
        children = list(parent.named_children())
        for (name, layer), (norm_name, norm) in zip(children, children[1:], strict=False):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.add_module(name, nn.utils.fuse_conv_bn_eval(layer, norm))
                parent.add_module(norm_name, nn.Identity())
