// The part of the data block that the likelihood reads. Times are in seconds.
int<lower=2> response_count;
int<lower=1> unit_count, condition_count;
array[condition_count] int<lower=1, upper=unit_count> condition_unit;

// The distinct answered trials, and the quadrature nodes that replace them while sampling.
int<lower=1> trial_count, node_count;
vector<lower=0>[trial_count] trial_rt, trial_weight;
array[trial_count] int<lower=1, upper=condition_count> trial_condition;
array[trial_count] int<lower=1, upper=response_count> trial_response;
vector<lower=0>[node_count] node_rt, node_weight;
array[node_count] int<lower=1, upper=condition_count> node_condition;
array[node_count] int<lower=1, upper=response_count> node_response;

// Only RTs in this window are observed. A contaminant is uniform over it and over responses.
vector<lower=0>[condition_count] earliest;
vector<lower=earliest>[condition_count] latest;
real<lower=0, upper=1> contaminant;
int<lower=0, upper=1> conditions_on_window;
// 1 if later trials and lapses are counted in `miss_count`. Otherwise both are truncated.
vector<lower=0, upper=1>[condition_count] censored;
vector<lower=0>[condition_count] miss_count;
