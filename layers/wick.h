// All of wick's library.
#pragma once

#include "wick/core/error.h"
#include "wick/core/ops.h"
#include "wick/core/random.h"
#include "wick/core/settings.h"
#include "wick/core/tensor.h"
#include "wick/data/dataset.h"
#include "wick/data/select.h"
#include "wick/layers/nn/layers.h"
#include "wick/layers/nn/summary.h"
#include "wick/layers/optim/optimizer.h"
#include "wick/layers/safetensors.h"
#include "wick/layers/saved_model.h"
#include "wick/layers/train/epoch.h"
#include "wick/layers/train/evaluate.h"
