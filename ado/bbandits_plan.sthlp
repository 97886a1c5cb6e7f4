{smcl}
{* *! version 3.0.0  02jan2027}{...}
{vieweralsosee "bbandits" "help bbandits"}{...}
{vieweralsosee "bbandits_power" "help bbandits_power"}{...}
{viewerjumpto "Syntax" "bbandits_plan##syntax"}{...}
{viewerjumpto "Description" "bbandits_plan##description"}{...}
{viewerjumpto "Options" "bbandits_plan##options"}{...}
{viewerjumpto "Examples" "bbandits_plan##examples"}{...}
{viewerjumpto "Stored results" "bbandits_plan##results"}{...}
{title:Title}

{phang}
{bf:bbandits_plan} {hline 2} One study file for every command, and a pre-analysis plan to register


{marker syntax}{...}
{title:Syntax}

{p 8 17 2}
{cmd:bbandits_plan} [{it:means}] [{cmd:,} {it:options}]

{synoptset 32 tabbed}{...}
{synopthdr}
{synoptline}
{synopt:{it:power_options}}the design and the simulation, as for {helpb bbandits_power}{p_end}
{synopt:{it:analysis_options}}the tests, as for {helpb bbandits}{p_end}
{synopt:{opt lab:els(names)}}a name for each arm, from arm 0 on{p_end}
{synopt:{opt out:come(name)}}the outcome's name{p_end}
{synopt:{opt moderators(names)}}with {cmd:policy(linear)}, the variables that each unit's probabilities follow{p_end}
{synopt:{opt ti:tle(text)}}the study's title{p_end}
{synopt:{opt sav:ing(file[, replace])}}write the study file, as .toml{p_end}
{synopt:{opt report(file[, replace])}}write the pre-analysis plan, as .html{p_end}
{synopt:{opt plan(file)}}start from a study file{p_end}
{synoptline}
{p2colreset}{...}


{marker description}{...}
{title:Description}

{pstd}
{cmd:bbandits_plan} takes one design as {helpb bbandits_power} does, with the options of its
analysis by {helpb bbandits}.  It simulates the power, and writes a study file that you can read and
edit, and a pre-analysis plan that pastes into Word or a registry.

{pstd}
The option {cmd:plan(study.toml)} then stands for these options in {helpb bbandits_sim},
{helpb bbandits_power}, {helpb bbandits_initialize}, {helpb bbandits_update}, {helpb bbandits_next}
and {helpb bbandits}.  An option that you type beside it wins, and is listed as a deviation.  The
analysis also lists where the experiment's own record departs from the plan, and its
{opt without()} leaves out options of the plan.


{marker options}{...}
{title:Options}

{phang}
The options of the design and of the simulation are those of {helpb bbandits_power}, with one value
each.  What {opt power()}, {opt mde}, {opt calibrate} or {opt optimize()} finds is written into the
plan.  Of a {opt pilot()}, the file keeps only the means and the standard deviations.

{phang}
The options of the analysis are those of {helpb bbandits}.  The variables that they name need not
exist yet.  Without {opt method()}, the plan names the test that the analysis reports by default,
and the power is simulated for batched OLS.

{phang}
{opt strata()}, {opt factors()}, {opt learn_from()} and {opt takeup()} take numbers for the
simulation, names of variables for the real experiment, or both, as in {cmd:strata(1 3 region)}.

{phang}
{opt saving()} writes the study file.  If it replaces one that says something else, that is kept as
{cmd:study.backup1.toml}.  Without {opt saving()} and {opt report()}, the file's text is printed.

{phang}
{opt plan()} starts from a study file.  Use it to write the pre-analysis plan again after you have
edited the file.


{marker examples}{...}
{title:Examples}

{pstd}Plan a trial of three reminders{p_end}
{phang2}. {stata "bbandits_plan 0.20 0.22 0.30, thompson batch(4) size(300) n(1000) labels(Letter Text Call) saving(reminders.toml, replace)"}{p_end}

{pstd}Write its pre-analysis plan{p_end}
{phang2}. {stata "bbandits_plan, plan(reminders.toml) report(reminders.html, replace)"}{p_end}

{pstd}Rehearse it, and write the report{p_end}
{phang2}. {stata "bbandits_sim, plan(reminders.toml) clear"}{p_end}
{phang2}. {stata "bbandits reward chosen_arm batch, plan(reminders.toml) report(rehearsal.html, replace) nograph"}{p_end}


{marker results}{...}
{title:Stored results}

{pstd}
{cmd:bbandits_plan} stores in {cmd:e()} what {helpb bbandits_power} does.  It and every command with
{opt plan()} also store:

{synoptset 24 tabbed}{...}
{p2col:{cmd:e(plan_fingerprint)}}16 characters that change with any value in the study file{p_end}
{p2col:{cmd:e(deviations)}}the number of deviations from the plan; not in {cmd:bbandits_plan}{p_end}
{p2colreset}{...}
